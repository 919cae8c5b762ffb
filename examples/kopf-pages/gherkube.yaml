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
