# What the local cluster must do as a real one does. The tests run it on local and on kind.
systems:
  web:
    description: Two web servers that really run, and images for simulated pods
    install: [{manifests: web.yaml}]
    # Of the cluster. A test takes out those that its cluster lacks.
    capabilities: [dns, storage]
    images:
      example.com/gherkube/conformance:
        command: [python, web/server.py]
        withoutSandbox: {ports: {8080: PORT}, env: {BIND_ADDRESS: 127.0.0.1}}
        build: web
      example.com/succeeds: {simulate: succeed}
      example.com/fails: {simulate: fail}
      example.com/unready: {simulate: unready}
