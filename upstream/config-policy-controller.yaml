# The OperatorPolicy suite against open-cluster-management-io/config-policy-controller itself.
# docs/suites/operatorpolicy.md says what to put in release/config-policy-controller/.
systems:
  operatorpolicy:
    description: open-cluster-management-io/config-policy-controller
    install:
      - manifests: release/config-policy-controller/deploy/crds/*.yaml
      - manifests: release/config-policy-controller/deploy/operator.yaml
        patch:
          # The ServiceAccount and the Deployment name no namespace, so they go into "default".
          - kind: ClusterRoleBinding
            with: [{op: replace, path: /subjects/0/namespace, value: default}]
          - kind: Deployment
            with:
              - {op: add, path: /spec/template/spec/containers/0/args/-, value: --enable-operator-policy}
              # This lease reports to a hub cluster, and there is none.
              - {op: add, path: /spec/template/spec/containers/0/args/-, value: --enable-lease=false}
              - {op: add, path: /spec/template/spec/containers/0/args/-, value: --leader-elect=false}
              # Each scenario has a namespace of its own. Empty means all.
              - {op: test, path: /spec/template/spec/containers/0/env/0/name, value: WATCH_NAMESPACE}
              - {op: replace, path: /spec/template/spec/containers/0/env/0/value, value: ""}
    images:
      quay.io/open-cluster-management/config-policy-controller:
        command: [release/config-policy-controller/config-policy-controller]
        network: private # it listens on all interfaces, and declares no port
    ready: {log: Starting workers} # it has no readiness probe
    reconcile:
      OperatorPolicy: {toggle: .spec.severity, values: [low, medium]}
    knownDefects:
      - id: P25
        says: Subscription "greeter" was deleted
        reason: A policy whose operatorGroup is invalid still uninstalls the operator

  olmv0:
    description: Stand-in for OLM v0
    install:
      - manifests: ../manifests/olmv0
    images:
      example.com/gherkube/olmv0:
        command: [python, -m, fixtures.olmv0]
        env: {PYTHONPATH: ..}
        sources: [../operators/runtime/*.py, ../fixtures/olmv0/*.py]
        build: ..
