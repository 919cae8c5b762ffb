# The locked-resource suite against the sample operator of redhat-cop/operator-utils.
# docs/suites/lockedresource.md says what to put in release/operator-utils/.
acknowledge:
  always-skipped: The enforcer that uses server-side apply is only proposed.

systems:
  lockedresource:
    description: redhat-cop/operator-utils, which enforces by merge patch
    install:
      - manifests: release/operator-utils/config/crd/bases
        patch:
          # As shipped, the schema prunes every `object` to {}.
          - kind: CustomResourceDefinition
            name: enforcingcrds.operator-utils.example.io
            with:
              - op: add
                path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/resources/items/properties/object/x-kubernetes-preserve-unknown-fields
                value: true
      - manifests: release/operator-utils/config/rbac/role.yaml
      - manifests: release/operator-utils/config/rbac/role_binding.yaml
      - manifests: ../manifests/lockedresource/upstream
      - manifests: release/operator-utils/config/manager/manager.yaml
        patch:
          # Its only argument turns on leader election, with a lock that its client-go rejects.
          - kind: Deployment
            with: [{op: remove, path: /spec/template/spec/containers/0/args}]
    images:
      controller:
        command: [release/operator-utils/manager]
        network: private # it listens on all interfaces
    ready: {log: Starting workers} # it has no probes
    knownDefects:
      - id: L8
        says: '.data: it also has "dropped"'
        reason: &stale A merge patch leaves a field that is no longer rendered
      - id: L9
        says: '.spec.hard: it also has "services.loadbalancers"'
        reason: *stale
      - id: L10
        scenario: An injected sidecar
        says: expected "sidecar", found "app"
        reason: A merge patch replaces the whole list of containers
      - id: L21
        scenario: Removing an exclusion restores the rendered value
        says: '.data.a: expected "rendered", found "mine"'
        reason: &unnoticed An edit of the exclusions alone goes unnoticed
      - id: L21
        scenario: Adding an exclusion keeps the current value, and frees it
        says: '.data.c: expected "mine", found "rendered"'
        reason: *unnoticed
      - id: L24
        scenario: .data['a.b'] excludes one key
        says: &dotted >-
          .data['a.b']: expected "mine", found "rendered"
        reason: &quoted A path with a quoted key excludes nothing
      - id: L24
        scenario: Double quotes serve as well as single ones
        says: *dotted
        reason: *quoted
      - id: L25
        scenario: .data['0'] excludes one key
        says: >-
          .data['0']: expected "mine", found "rendered"
        reason: *quoted
      - id: L25
        scenario: .data['-1'] excludes one key
        says: >-
          .data['-1']: expected "mine", found "rendered"
        reason: *quoted

  racer:
    description: Webhook fixture that makes a release of ownership race another write
    install:
      - manifests: ../manifests/lockedresource/racer
    certificates: generate
    images:
      example.com/gherkube/racer:
        command: [python, -m, operators.lockedresource.racer]
        env: {PYTHONPATH: ..}
        sources: [../operators/runtime/*.py, ../operators/lockedresource/racer.py]
        build: ..
