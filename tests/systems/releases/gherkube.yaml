timeout: 20s
settlingTime: 0.2s
systems:
  demo:
    install:
      - manifests: manifests.yaml
        patch:
          - &rights
            kind: ClusterRole
            with:
              - op: add
                path: /rules/-
                value: {apiGroups: ["", apps], resources: [secrets, deployments], verbs: ["*"]}
    images:
      example.com/demo:
        command: [python, released.py]
        env: {RELEASE: present}
        withoutSandbox: &plain
          ports: {8081: HEALTH_PORT}
          args: [--health-port=$(HEALTH_PORT)]
          env: {BIND_ADDRESS: 127.0.0.1}
    reconcile:
      Widget: {toggle: .spec.tick, values: [1, 2], tamper: {kind: ConfigMap, path: .data.text}}
    releases:
      "1":
        description: The first release
        install:
          - manifests: manifests.yaml
            patch:
              - *rights
              - {kind: ServiceAccount, with: {metadata: {name: first}}}
              - {kind: ClusterRoleBinding, with: [{op: replace, path: /subjects/0/name, value: first}]}
              - kind: Deployment
                with: {metadata: {name: first}, spec: {template: {spec: {serviceAccountName: first}}}}
          - manifests: only-in-1.yaml
        images: {example.com/demo: {command: [python, released.py], withoutSandbox: *plain, env: {RELEASE: "1"}}}
      "2":
        images: {example.com/demo: {command: [python, released.py], withoutSandbox: *plain, env: {RELEASE: "2"}}}
      idle:
        images: {example.com/demo: {command: [python, released.py], withoutSandbox: *plain, env: {RELEASE: idle}}}
      wipes:
        images: {example.com/demo: {command: [python, released.py], withoutSandbox: *plain, env: {RELEASE: wipes}}}
      regenerates:
        images: {example.com/demo: {command: [python, released.py], withoutSandbox: *plain, env: {RELEASE: regenerates}}}
      rolls:
        images: {example.com/demo: {command: [python, released.py], withoutSandbox: *plain, env: {RELEASE: rolls}}}
      crashes:
        images: {example.com/demo: {command: [python, released.py], withoutSandbox: *plain, env: {MISBEHAVE: never-start, RELEASE: x}}}
      selector:
        install:
          - manifests: manifests.yaml
            patch:
              - kind: Deployment
                with: {spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}}}}
      retagged:
        install:
          - manifests: manifests.yaml
            patch:
              - *rights
              - kind: Deployment
                with: [{op: replace, path: /spec/template/spec/containers/0/image, value: "example.com/demo:old"}]
      stores-v2:
        install:
          - manifests: manifests.yaml
            patch:
              - *rights
              - kind: CustomResourceDefinition
                with:
                  - {op: copy, from: /spec/versions/0, path: /spec/versions/-}
                  - {op: replace, path: /spec/versions/0/storage, value: false}
                  - {op: replace, path: /spec/versions/1/name, value: v2}
        images: {example.com/demo: {command: [python, released.py], withoutSandbox: *plain, env: {RELEASE: stores-v2}}}
