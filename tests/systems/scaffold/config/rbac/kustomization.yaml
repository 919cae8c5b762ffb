resources: [rbac.yaml]
