cluster:
  provider: existing
  kubernetes: "1.33"
  binaries: /opt/kubernetes
  channel: mirror
  allowUnsandboxedPods: true
  kind: {image: "kindest/node:v1.33.1", config: /opt/kind.yaml}
  kubeconfig: /opt/kubeconfig
  context: staging
namespace:
  labels: {team: blue}
timeout: 45
variables: {replicas: 2}
systems:
  demo:
    description: Demo operator
    install:
      - manifests: manifests.yaml
        skip: [{kind: Secret, name: login, namespace: demo-system}]
        patch:
          - {kind: Deployment, name: demo, namespace: demo-system, with: {spec: {replicas: 2}}}
          - {kind: Deployment, with: [{op: remove, path: /spec/replicas}]}
      - kustomize: config/default
      - helm: {chart: chart, release: demo, namespace: demo-system, values: {replicas: 2}}
    forms:
      plain: {manifests: manifests.yaml}
    preinstalled: true
    certificates: generate
    images:
      example.com/demo:
        prepare: [make, build]
        command: [bin/manager]
        args: [--verbose]
        env: {MODE: test}
        network: private
        sources: ["**/*.go"]
        build: {context: /opt/demo, file: /opt/demo/Containerfile}
      example.com/helper: {network: host, build: {command: [make, image]}}
      example.com/slow: {network: auto, simulate: probe-delay}
      example.com/missing: {simulate: pull-error}
    ready: {lease: demo-leader, log: Started}
    startTimeout: 60
    reconcile:
      Widget:
        toggle: .spec.tick
        values: [1, 2]
        tamper: {kind: ConfigMap, path: .data.text, name: web, value: wrong}
    capabilities: [widgets]
    knownDefects: [{id: W4, says: .status.text, reason: Not built yet}]
    faults:
      broken:
        env: {MISBEHAVE: crash}
        args: [--broken]
        patch: [{kind: Deployment, form: plain, with: {spec: {replicas: 0}}}]
        caughtBy: [W1]
        crashes: cannot go on
