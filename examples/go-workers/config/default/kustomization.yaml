namespace: workers-system
resources:
  - ../crd
  - ../rbac
  - ../manager
  - ../webhook
  - ../certmanager
