resources: [certmanager.yaml]
