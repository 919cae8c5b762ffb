apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: workers
rules:
  - {apiGroups: [queue.example.com], resources: [workers], verbs: [list, watch]}
  - {apiGroups: [queue.example.com], resources: [workers/status], verbs: [update]}
  - {apiGroups: [""], resources: [secrets], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: workers
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: workers}
subjects:
  - {kind: ServiceAccount, name: workers}
