apiVersion: v1
kind: ServiceAccount
metadata: {name: operatorpolicy, namespace: operatorpolicy-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: operatorpolicy}
rules:
  - apiGroups: [policy.open-cluster-management.io]
    resources: [operatorpolicies]
    verbs: [get, list, watch]
  - apiGroups: [policy.open-cluster-management.io]
    resources: [operatorpolicies/status]
    verbs: [update]
  - apiGroups: [operators.coreos.com]
    resources: [operatorgroups]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [operators.coreos.com]
    resources: [subscriptions]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [operators.coreos.com]
    resources: [installplans]
    verbs: [list, watch, patch]
  - apiGroups: [operators.coreos.com]
    resources: [clusterserviceversions]
    verbs: [list, watch, delete]
  - apiGroups: [operators.coreos.com]
    resources: [catalogsources]
    verbs: [get, list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: operatorpolicy}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: operatorpolicy}
subjects: [{kind: ServiceAccount, name: operatorpolicy, namespace: operatorpolicy-system}]
