# Version 1.0.0 of the scenario's package, and an account that may install it.
apiVersion: v1
kind: ServiceAccount
metadata: {name: installer}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: installer-${ID}
rules:
  - {apiGroups: [""], resources: [configmaps, serviceaccounts], verbs: ["*"]}
  - {apiGroups: [apps], resources: [deployments], verbs: ["*"]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: ["*"]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles, clusterrolebindings], verbs: ["*"]}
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
---
apiVersion: olm.operatorframework.io/v1
kind: ClusterExtension
metadata:
  name: ext-${ID}
spec:
  namespace: ${NAMESPACE}
  serviceAccount: {name: installer}
  source:
    sourceType: Catalog
    catalog:
      packageName: demo-${ID}
      version: 1.0.0
      selector:
        matchLabels:
          olm.operatorframework.io/metadata.name: test-${ID}
