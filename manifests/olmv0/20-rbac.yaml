apiVersion: v1
kind: ServiceAccount
metadata: {name: olmv0, namespace: olmv0-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: olmv0}
rules:
  - apiGroups: [operators.coreos.com]
    resources: [catalogsources, subscriptions]
    verbs: [get, list, watch]
  - apiGroups: [operators.coreos.com]
    resources: [operatorgroups]
    verbs: [list, watch]
  - apiGroups: [operators.coreos.com]
    resources: [installplans, clusterserviceversions]
    verbs: [get, list, watch, create]
  - apiGroups: [operators.coreos.com]
    resources: [catalogsources/status, subscriptions/status, installplans/status, clusterserviceversions/status]
    verbs: [update]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, create]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: olmv0}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: olmv0}
subjects: [{kind: ServiceAccount, name: olmv0, namespace: olmv0-system}]
