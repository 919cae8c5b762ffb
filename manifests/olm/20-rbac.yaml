apiVersion: v1
kind: ServiceAccount
metadata: {name: olm, namespace: olmv1-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: olm}
rules:
  # A set may hold objects of any kind. The operator only watches them:
  # it writes them as the set's own ServiceAccount.
  - {apiGroups: ["*"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [get, impersonate]}
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
  - apiGroups: [olm.operatorframework.io]
    resources: [clusterobjectsets]
    verbs: [get, create, patch]
  - apiGroups: [olm.operatorframework.io]
    resources: [clusterextensions]
    verbs: [get]
  - apiGroups: [olm.operatorframework.io]
    resources:
      - clusterobjectsets/status
      - clusterextensions/status
      # Some clusters demand these of whoever sets blockOwnerDeletion.
      - clusterobjectsets/finalizers
      - clusterextensions/finalizers
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: olm}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: olm}
subjects: [{kind: ServiceAccount, name: olm, namespace: olmv1-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: olm, namespace: olmv1-system}
rules:
  # The same clusters demand delete of whoever changes an object's owners.
  - {apiGroups: [""], resources: [secrets], verbs: [create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: olm, namespace: olmv1-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: olm}
subjects: [{kind: ServiceAccount, name: olm, namespace: olmv1-system}]
