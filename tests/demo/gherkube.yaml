timeout: 20s
systems:
  demo:
    description: Demo operator
    install:
      - manifests: manifests.yaml
    images:
      example.com/demo:
        command: [python, widgets.py]
        withoutSandbox:
          ports: {8081: HEALTH_PORT}
          args: [--health-port=$(HEALTH_PORT)]
          env: {BIND_ADDRESS: 127.0.0.1}
    reconcile:
      Widget:
        toggle: .spec.tick
        values: [1, 2]
        tamper: {kind: ConfigMap, path: .data.text}
    capabilities: [widgets]
