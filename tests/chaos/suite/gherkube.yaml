timeout: 8s
systems:
  demo:
    install:
      - manifests: manifests.yaml
        patch:
          - kind: ClusterRole
            with:
              - op: add
                path: /rules/-
                value: {apiGroups: [""], resources: [secrets], verbs: [get, create, patch]}
    images:
      example.com/demo:
        command: [python, keys.py]
        env: {BUG: none}
        withoutSandbox:
          ports: {8081: HEALTH_PORT}
          args: [--health-port=$(HEALTH_PORT)]
          env: {BIND_ADDRESS: 127.0.0.1}
