resources: [gadgets.yaml]
configurations: [kustomizeconfig.yaml]
