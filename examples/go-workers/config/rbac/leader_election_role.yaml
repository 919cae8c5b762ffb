apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: workers-leader-election
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: workers-leader-election
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: workers-leader-election}
subjects:
  - {kind: ServiceAccount, name: workers}
