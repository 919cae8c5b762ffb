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
