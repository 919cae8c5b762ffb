# The account that a scenario's sets write their objects as.
apiVersion: v1
kind: ServiceAccount
metadata: {name: installer}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: installer-${ID}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, create, update, patch, delete]}
  - {apiGroups: [olm.operatorframework.io], resources: [clusterobjectsets/finalizers], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: installer-${ID}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: installer-${ID}
subjects:
  - kind: ServiceAccount
    name: installer
    namespace: ${NAMESPACE}
