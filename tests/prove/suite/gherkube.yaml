timeout: 20s
systems:
  demo:
    install:
      - manifests: manifests.yaml
        patch:
          - kind: Deployment
            with:
              - op: add
                path: /spec/template/spec/volumes
                value: [{name: tls, secret: {secretName: demo-tls}}]
              - op: add
                path: /spec/template/spec/containers/0/volumeMounts
                value: [{name: tls, mountPath: /tls}]
      - manifests: webhook.yaml
    certificates: generate
    images:
      example.com/demo:
        command: [python, guarded.py]
        withoutSandbox:
          volumes: {/tls: TLS}
          ports: {8081: HEALTH_PORT, 9443: PORT}
          args: [--health-port=$(HEALTH_PORT)]
          env: {BIND_ADDRESS: 127.0.0.1}
    reconcile:
      Widget: {toggle: .spec.tick, values: [1, 2]}
    knownDefects:
      - {id: D1, says: Perfect}
  unused:
    install:
      - manifests: webhook.yaml
    faults:
      wrong-text: {env: {A: b}}
