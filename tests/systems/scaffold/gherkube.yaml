# Two operators as scaffolds leave them: the same image name, pod labels and ports.
systems:
  gadgets:
    install: [{kustomize: config/default}]
    certificates: generate
    images:
      controller:
        prepare: [install, -D, manager.py, bin/manager.py]
        command: [python, -m, bin.manager]
        env: {EDITION: kustomized}
        build: .
    ready: {lease: gadgets.example.com}
  gizmos:
    install:
      - helm: {chart: chart, release: gizmos, namespace: gizmos, values: {largest: 9}}
    certificates: generate
    images:
      controller:
        command: [python, manager.py]
        env: {EDITION: charted}
        build: {context: ., file: chart.Dockerfile}
    ready: {log: Starting workers}
