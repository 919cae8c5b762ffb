parallel: 6
parallelClusters: 2

systems:
  olm:
    description: Reference operator (a stand-in, not the real product) for OLMv1's ClusterObjectSet and ClusterExtension
    install:
      - manifests: manifests/olm
    releases:
      previous:
        description: The same operator, before it labelled objects with their owner
        install:
          - manifests: manifests/olm
            patch:
              - kind: Deployment
                with: [{op: add, path: /spec/template/spec/containers/0/env, value: [{name: RELEASE, value: previous}]}]
    certificates: generate
    images:
      example.com/gherkube/olm:
        command: [python, -m, operators.olm]
        withoutSandbox:
          volumes: {/run/certificates: CERTIFICATES}
          ports: {8081: HEALTH_PORT}
          args: [--health-port=$(HEALTH_PORT)]
          env: &loopback {BIND_ADDRESS: 127.0.0.1}
        sources: [operators/runtime/*.py, operators/olm/*.py, operators/faults/olm*.py]
        build: .
    reconcile:
      ClusterExtension:
        toggle: .spec.install.preflight.crdUpgradeSafety.enforcement
        values: [None, Strict]
        tamper:
          kind: Deployment
          path: .metadata.labels['app.kubernetes.io/component']
          value: tampered
    faults:
      no-gunzip: {env: {FAULT: no-gunzip}, caughtBy: [O2]}
      accept-mutable: {env: {FAULT: accept-mutable}, caughtBy: [O3]}
      first-secret-only: {env: {FAULT: first-secret-only}, caughtBy: [O3]}
      hash-after-mutation: {env: {FAULT: hash-after-mutation}, caughtBy: [O5]}
      digest-first-object-only: {env: {FAULT: digest-first-object-only}, caughtBy: [O5]}
      hash-secret-bytes: {env: {FAULT: hash-secret-bytes}, caughtBy: [O6]}
      digest-ignores-order: {env: {FAULT: digest-ignores-order}, caughtBy: [O7]}
      record-after-success: {env: {FAULT: record-after-success}, caughtBy: [O8]}
      skip-digest-check: {env: {FAULT: skip-digest-check}, caughtBy: [O9]}
      first-phase-only: {env: {FAULT: first-phase-only}, caughtBy: [O9]}
      apply-before-check: {env: {FAULT: apply-before-check}, caughtBy: [O10]}
      overwrite-digest: {env: {FAULT: overwrite-digest}, caughtBy: [O10]}
      blocked-is-terminal: {env: {FAULT: blocked-is-terminal}, caughtBy: [O11]}
      digests-in-memory: {env: {FAULT: digests-in-memory}, caughtBy: [O12]}
      ignore-phase-count: {env: {FAULT: ignore-phase-count}, caughtBy: [O13]}
      missing-secret-blocks: {env: {FAULT: missing-secret-blocks}, caughtBy: [O14]}
      ignore-probes: {env: {FAULT: ignore-probes}, caughtBy: [O15]}
      no-object-watch: {env: {FAULT: no-object-watch}, caughtBy: [O16]}
      always-adopt: {env: {FAULT: always-adopt}, caughtBy: [O17]}
      blocked-keeps-finalizer: {env: {FAULT: blocked-keeps-finalizer}, caughtBy: [O18]}
      digest-after-succeeded: {env: {FAULT: digest-after-succeeded}, caughtBy: [O19]}
      new-digest-format: {env: {FAULT: new-digest-format}, caughtBy: [O20]}
      replace-metadata: {env: {FAULT: replace-metadata}, caughtBy: [E2]}
      flicker: {env: {FAULT: flicker}, caughtBy: [E2]}
      revert-restart: {env: {FAULT: revert-restart}, caughtBy: [E3]}
      no-force: {env: {FAULT: no-force}, caughtBy: [E4]}
      recreate-on-upgrade: {env: {FAULT: recreate-on-upgrade}, caughtBy: [E5]}
      stale-observed-generation: {env: {FAULT: stale-observed-generation}, caughtBy: [E6]}
      adopt-wipes-labels: {env: {FAULT: adopt-wipes-labels}, caughtBy: [E7]}
      adopt-restarts: {env: {FAULT: adopt-restarts}, caughtBy: [E7]}

  catalog:
    description: Catalog and registry fixture
    chaos: {exempt: It is a fixture.}
    install:
      - manifests: manifests/catalog
    certificates: generate
    images:
      example.com/gherkube/catalog:
        command: [python, -m, fixtures.catalog]
        withoutSandbox:
          volumes: {/run/certificates: CERTIFICATES}
          ports: {8444: PORT}
          args: [--port=$(PORT)]
          env: *loopback
        sources: [operators/runtime/*.py, fixtures/catalog/*.py]
        build: .
      example.com/gherkube/idle:dev: # what the bundles' Deployments run
        build: .

  clusterscope:
    description: Reference operator (a stand-in, not the real product) for Kollect's KollectClusterScope
    install:
      - manifests: manifests/clusterscope/chart/crds
      - manifests: manifests/clusterscope/install
    forms:
      plain:
        manifests: manifests/clusterscope/install
      chart:
        helm: {chart: manifests/clusterscope/chart, namespace: kollect-system}
      tenant-chart:
        helm: {chart: manifests/clusterscope/chart, namespace: team, values: {tenantMode: true}}
      bundle:
        manifests: manifests/clusterscope/bundle
    certificates: generate
    images:
      example.com/gherkube/clusterscope:
        command: [python, -m, operators.clusterscope]
        withoutSandbox:
          volumes: {/run/certificates: CERTIFICATES}
          ports: {8081: HEALTH_PORT, 9443: PORT}
          args: [--health-port=$(HEALTH_PORT), --webhook-port=$(PORT), --certificates=$(CERTIFICATES)]
          env: *loopback
        sources:
          [operators/runtime/*.py, operators/clusterscope/*.py, operators/faults/clusterscope.py]
        build: .
    reconcile:
      KollectClusterTarget:
        toggle: .spec.excludedNamespaces
        values: [[no-such-namespace], [nor-this-one]]
    faults:
      admission-only: {env: {FAULT: admission-only}, caughtBy: [K2, K6, K8]}
      profile-gvk-only: {env: {FAULT: profile-gvk-only}, caughtBy: [K3]}
      ignore-static-refs: {env: {FAULT: ignore-static-refs}, caughtBy: [K4]}
      allow-beats-deny: {env: {FAULT: allow-beats-deny}, caughtBy: [K5]}
      no-scope-watch: {env: {FAULT: no-scope-watch}, caughtBy: [K8, K9, K11]}
      ready-while-degraded: {env: {FAULT: ready-while-degraded}, caughtBy: [K8]}
      sticky-degraded: {env: {FAULT: sticky-degraded}, caughtBy: [K9]}
      ignore-scope-delete: {env: {FAULT: ignore-scope-delete}, caughtBy: [K10, K14]}
      first-target-only: {env: {FAULT: first-target-only}, caughtBy: [K12]}
      oldest-scope-wins: {env: {FAULT: oldest-scope-wins}, caughtBy: [K13]}
      merge-scopes: {env: {FAULT: merge-scopes}, caughtBy: [K13]}
      watch-enforced-only: {env: {FAULT: watch-enforced-only}, caughtBy: [K14]}
      status-churn: {env: {FAULT: status-churn}, caughtBy: [K15]}
      missing-profile-skips-checks: {env: {FAULT: missing-profile-skips-checks}, caughtBy: [K18]}
      validate-terminating: {env: {FAULT: validate-terminating}, caughtBy: [K19]}
      lazy-rbac-failure: {env: {FAULT: lazy-rbac-failure}, caughtBy: [K25]}
      fail-open: {env: {FAULT: fail-open}, caughtBy: [K25, K26]}
      skip-sink-cleanup: {env: {FAULT: skip-sink-cleanup}, caughtBy: [K28]}
      tenant-watches-scopes:
        env: {FAULT: tenant-watches-scopes}
        crashes: kollectclusterscopes.kollect.dev is forbidden
        caughtBy: [K29]
      missing-scope-rbac:
        patch:
          - kind: ClusterRole
            with: [{op: replace, path: /rules/0/resources, value: [kollectscopes]}]
        crashes: kollectclusterscopes.kollect.dev is forbidden
        caughtBy: [K16, K22]
      rbac-without-watch:
        patch:
          - kind: ClusterRole
            with: [{op: replace, path: /rules/0/verbs, value: [get, list]}]
        caughtBy: [K22]
      bundle-rbac-drift:
        patch:
          - form: bundle
            kind: ClusterServiceVersion
            with:
              - op: replace
                path: /spec/install/spec/clusterPermissions/0/rules/0/resources
                value: [kollectscopes]
        caughtBy: [K23]
      tenant-role-widened:
        patch:
          - form: tenant-chart
            kind: Role
            with: [{op: add, path: /rules/0/resources/-, value: kollectclusterscopes}]
        caughtBy: [K24]

  lockedresource:
    description: Reference operator (a stand-in, not the real product) for the locked resources of operator-utils
    chaos:
      ignore:
        - &outcomes
          kind: TemplatedEnforcingCRD
          path: .status.lockedResourceStatuses
          reason: It keeps the last success and the last error that the process saw. Steps check the newer.
        - {<<: *outcomes, kind: EnforcingCRD}
        - &last-error
          kind: TemplatedEnforcingCRD
          path: .status.conditions[?(@.type=='ReconcileError')]
          reason: By its contract, an error stays beside the later success.
        - {<<: *last-error, kind: EnforcingCRD}
    install:
      - manifests: manifests/lockedresource/operator
    images:
      example.com/gherkube/lockedresource:
        command: [python, -m, operators.lockedresource]
        withoutSandbox:
          ports: {8081: HEALTH_PORT}
          args: [--health-port=$(HEALTH_PORT)]
          env: *loopback
        sources:
          - operators/runtime/*.py
          - operators/lockedresource/*.py
          - operators/faults/lockedresource.py
        build: .
    capabilities: [server-side-apply, legacy-fold]
    faults:
      no-force: {env: {FAULT: no-force}, caughtBy: [L3]}
      no-object-watch: {env: {FAULT: no-object-watch}, caughtBy: [L3, L4]}
      merge-patch: {env: {FAULT: merge-patch}, caughtBy: [L7, L8, L9]}
      drop-zero-values: {env: {FAULT: drop-zero-values}, caughtBy: [L9]}
      replace-object: {env: {FAULT: replace-object}, caughtBy: [L10]}
      write-every-reconcile: {env: {FAULT: write-every-reconcile}, caughtBy: [L11, L12]}
      exclude-on-create: {env: {FAULT: exclude-on-create}, caughtBy: [L14]}
      omit-without-release: {env: {FAULT: omit-without-release}, caughtBy: [L14, L15]}
      widen-from-live: {env: {FAULT: widen-from-live}, caughtBy: [L17]}
      no-atomic-widening: {env: {FAULT: no-atomic-widening}, caughtBy: [L18]}
      forget-atomic-on-restart: {env: {FAULT: forget-atomic-on-restart}, caughtBy: [L18]}
      drop-indexed-element: {env: {FAULT: drop-indexed-element}, caughtBy: [L19, L20]}
      key-ignores-exclusions: {env: {FAULT: key-ignores-exclusions}, caughtBy: [L21]}
      recreate-on-key-change: {env: {FAULT: recreate-on-key-change}, caughtBy: [L21]}
      unguarded-release: {env: {FAULT: unguarded-release}, caughtBy: [L22]}
      ignore-dry-run-error: {env: {FAULT: ignore-dry-run-error}, caughtBy: [L23]}
      split-dotted-key: {env: {FAULT: split-dotted-key}, caughtBy: [L24]}
      numeric-key-as-index: {env: {FAULT: numeric-key-as-index}, caughtBy: [L25]}
      negative-key-rejected: {env: {FAULT: negative-key-rejected}, caughtBy: [L25]}
      lenient-paths: {env: {FAULT: lenient-paths}, caughtBy: [L26]}
      fold-by-default: {env: {FAULT: fold-by-default}, caughtBy: [L27]}
      fold-rendered-only: {env: {FAULT: fold-rendered-only}, caughtBy: [L28]}
      fold-before-excluding: {env: {FAULT: fold-before-excluding}, caughtBy: [L28]}
      shared-template-state: {env: {FAULT: shared-template-state}, caughtBy: [L29]}
      stale-verdict: {env: {FAULT: stale-verdict}, caughtBy: [L30]}

  racer:
    description: Webhook fixture that makes a release of ownership race another write
    chaos: {exempt: It is a fixture.}
    install:
      - manifests: manifests/lockedresource/racer
    certificates: generate
    images:
      example.com/gherkube/racer:
        command: [python, -m, operators.lockedresource.racer]
        withoutSandbox:
          volumes: {/run/certificates: CERTIFICATES}
          ports: {8081: HEALTH_PORT, 9443: PORT}
          args: [--health-port=$(HEALTH_PORT), --port=$(PORT)]
          env: *loopback
        sources: [operators/runtime/*.py, operators/lockedresource/racer.py]
        build: .

  operatorpolicy:
    description: Reference operator (a stand-in, not the real product) for OperatorPolicy
    chaos:
      ignore:
        - {kind: OperatorPolicy, path: .status.history, reason: It lists the states that the operator saw.}
    install:
      - manifests: manifests/operatorpolicy
    images:
      example.com/gherkube/operatorpolicy:
        command: [python, -m, operators.operatorpolicy]
        withoutSandbox:
          ports: {8081: HEALTH_PORT}
          args: [--health-port=$(HEALTH_PORT)]
          env: *loopback
        sources:
          [operators/runtime/*.py, operators/operatorpolicy/*.py, operators/faults/operatorpolicy.py]
        build: .
    reconcile:
      OperatorPolicy: {toggle: .spec.severity, values: [low, medium]}
    faults:
      catalog-polarity: {env: {FAULT: catalog-polarity}, caughtBy: [P3, P4]}
      draft-reasons: {env: {FAULT: draft-reasons}, caughtBy: [P4, P5, P7]}
      inform-deletes: {env: {FAULT: inform-deletes}, caughtBy: [P5]}
      inform-always-compliant: {env: {FAULT: inform-always-compliant}, caughtBy: [P5]}
      ignore-keep: {env: {FAULT: ignore-keep}, caughtBy: [P6]}
      kept-noncompliant: {env: {FAULT: kept-noncompliant}, caughtBy: [P6]}
      delete-catalog: {env: {FAULT: delete-catalog}, caughtBy: [P7]}
      crds-deleted-by-default: {env: {FAULT: crds-deleted-by-default}, caughtBy: [P8]}
      first-crd-only: {env: {FAULT: first-crd-only}, caughtBy: [P9]}
      broad-crd-selector: {env: {FAULT: broad-crd-selector}, caughtBy: [P10]}
      csv-via-subscription: {env: {FAULT: csv-via-subscription}, caughtBy: [P11]}
      first-csv-only: {env: {FAULT: first-csv-only}, caughtBy: [P12]}
      redelete-terminating: {env: {FAULT: redelete-terminating}, caughtBy: [P13]}
      compliant-while-terminating: {env: {FAULT: compliant-while-terminating}, caughtBy: [P13]}
      no-dependent-watch: {env: {FAULT: no-dependent-watch}, caughtBy: [P13, P14, P16]}
      pick-one-group: {env: {FAULT: pick-one-group}, caughtBy: [P15]}
      delete-shared-group: {env: {FAULT: delete-shared-group}, caughtBy: [P16]}
      own-subscription-counts: {env: {FAULT: own-subscription-counts}, caughtBy: [P5, P16]}
      delete-foreign-group: {env: {FAULT: delete-foreign-group}, caughtBy: [P17]}
      delete-owned-group: {env: {FAULT: delete-owned-group}, caughtBy: [P18]}
      csv-before-subscription: {env: {FAULT: csv-before-subscription}, caughtBy: [P19]}
      no-early-event: {env: {FAULT: no-early-event}, caughtBy: [P24]}
      invalid-group-deletes: {env: {FAULT: invalid-group-deletes}, caughtBy: [P25]}

  olmv0:
    description: Stand-in for OLM v0
    chaos: {exempt: It stands in for what is not under test.}
    install:
      - manifests: manifests/olmv0
    images:
      example.com/gherkube/olmv0:
        command: [python, -m, fixtures.olmv0]
        withoutSandbox:
          ports: {8081: HEALTH_PORT}
          args: [--health-port=$(HEALTH_PORT)]
          env: *loopback
        sources: [operators/runtime/*.py, fixtures/olmv0/*.py]
        build: .
