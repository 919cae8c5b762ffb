systems:
  pages:
    description: Pages, an example kopf operator
    install:
      - manifests: deploy/
    images:
      example.com/pages:
        command: [python, -m, kopf, run]
        sources: [pages.py]
        build: .
        withoutSandbox: &plain # where the machine allows no namespaces
          ports: {8080: PORT}
          args: ["--liveness=http://127.0.0.1:$(PORT)/healthz"]
    reconcile:
      Page:
        tamper: {kind: ConfigMap, path: ".data['index.html']"}
    releases:
      "0.1":
        install:
          - manifests: deploy/
            patch:
              - kind: Deployment
                with: [{op: replace, path: /spec/template/spec/containers/0/args/0, value: releases/0.1/publish.py}]
        images:
          example.com/pages:
            command: [python, -m, kopf, run]
            sources: [releases/0.1/publish.py]
            build: releases/0.1
            withoutSandbox: *plain
