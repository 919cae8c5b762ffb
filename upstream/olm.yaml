# The OLM suites against operator-framework/operator-controller itself.
# docs/suites/upstream-olm.md says what to put in release/.
systems:
  olm:
    description: operator-framework/operator-controller, experimental feature set
    install:
      - manifests: release/operator-controller-experimental.yaml
        skip: &skip
          # The system "catalog" stands in for catalogd.
          - {kind: Deployment, name: catalogd-controller-manager}
          - {kind: Service, name: catalogd-service}
          - {kind: Certificate, name: catalogd-service-cert}
          - {kind: MutatingWebhookConfiguration}
          # cert-manager's own root, in a namespace that does not exist here.
          - {kind: Certificate, name: olmv1-ca}
        patch: &patch
          - kind: Deployment
            name: operator-controller-controller-manager
            with: {spec: {replicas: 1}}
    certificates: generate
    images:
      quay.io/operator-framework/operator-controller:
        command: [release/operator-controller]
        network: private # it listens on all interfaces
      # Upstream's deadline scenarios need a pod that is slow, and one that never starts.
      busybox: {simulate: probe-delay}
      does-not-exist: {simulate: pull-error}
    releases:
      previous:
        install:
          - {manifests: release/previous/operator-controller-experimental.yaml, skip: *skip, patch: *patch}
        images:
          quay.io/operator-framework/operator-controller:
            command: [release/previous/operator-controller]
            network: private
    ready: {log: Starting workers} # /readyz answers before it leads
    reconcile:
      ClusterExtension:
        toggle: .spec.install.preflight.crdUpgradeSafety.enforcement
        values: [None, Strict]
        tamper:
          kind: Deployment
          path: .metadata.labels['app.kubernetes.io/component']
          value: tampered
    knownDefects:
      - id: O19
        says: showed Succeeded without .status.observedPhases
        reason: Digests are stored one pass late

  catalog:
    description: Catalog and registry fixture
    chaos: {exempt: It is a fixture.}
    install:
      - manifests: ../manifests/catalog
    certificates: generate
    images:
      example.com/gherkube/catalog:
        command: [python, -m, fixtures.catalog]
        env: {PYTHONPATH: ..}
        sources: [../operators/runtime/*.py, ../fixtures/catalog/*.py]
        build: ..
      example.com/gherkube/idle:dev:
        build: ..
