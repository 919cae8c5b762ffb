apiVersion: v1
kind: ServiceAccount
metadata: {name: lockedresource, namespace: operator-utils}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lockedresource}
rules:
  # A parent may declare objects of any kind, and Roles that grant anything.
  - {apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [escalate]}
  - apiGroups: [operator-utils.example.io]
    resources:
      - enforcingcrds
      - enforcingcrds/status
      - templatedenforcingcrds
      - templatedenforcingcrds/status
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lockedresource}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lockedresource}
subjects: [{kind: ServiceAccount, name: lockedresource, namespace: operator-utils}]
