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
        withoutSandbox: &plain
          volumes: {/tmp/k8s-webhook-server/serving-certs: CERTS, /certs: CHART_CERTS}
          ports: {8081: HEALTH_PORT, 8443: METRICS_PORT, 9443: PORT}
          args: ["--health-probe-bind-address=:$(HEALTH_PORT)", "--metrics-bind-address=:$(METRICS_PORT)"]
          env: {BIND_ADDRESS: 127.0.0.1}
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
        withoutSandbox: *plain
        build: {context: ., file: chart.Dockerfile}
    ready: {log: Starting workers}
