systems:
  python:
    install: [{manifests: python.yaml}]
    images:
      example.com/python:
        command: [python, -u, server.py]
        sources: [server.py, unused.py]
        withoutSandbox: {ports: {8080: PORT}}
    ready: {log: started}
  go:
    install: [{manifests: go.yaml}]
    images:
      example.com/go: {prepare: [go, build, -o, manager, ./go], command: [./manager]}
    ready: {log: started}
  shell:
    install: [{manifests: shell.yaml}]
    images:
      example.com/shell: {command: [sh, -c, exec sleep 1000]}
