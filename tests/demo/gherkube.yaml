timeout: 20s
systems:
  demo:
    description: Demo operator
    install:
      - manifests: manifests.yaml
    images:
      example.com/demo:
        command: [python, widgets.py]
    reconcile:
      Widget:
        toggle: .spec.tick
        values: [1, 2]
        tamper: {kind: ConfigMap, path: .data.text}
    capabilities: [widgets]
