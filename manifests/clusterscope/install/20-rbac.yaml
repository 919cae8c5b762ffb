apiVersion: v1
kind: ServiceAccount
metadata: {name: kollect, namespace: kollect-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kollect}
rules: # ../chart and ../bundle repeat these
  - {apiGroups: [kollect.dev], resources: [kollectclusterscopes], verbs: [get, list, watch]}
  - {apiGroups: [kollect.dev], resources: [kollectprofiles], verbs: [get, list, watch]}
  - {apiGroups: [kollect.dev], resources: [kollectclustertargets], verbs: [get, list, watch, patch]}
  - {apiGroups: [kollect.dev], resources: [kollectclusterinventories], verbs: [get, list, watch, patch]}
  - apiGroups: [kollect.dev]
    resources: [kollectclustertargets/status, kollectclusterinventories/status]
    verbs: [update]
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kollect}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kollect}
subjects: [{kind: ServiceAccount, name: kollect, namespace: kollect-system}]
