systems:
  workers:
    description: Workers, an example controller-runtime operator
    install:
      - kustomize: config/default
    certificates: generate
    images:
      example.com/workers:
        prepare: [go, build, -o, bin/manager, ./cmd]
        command: [bin/manager]
        build: .
    ready: {lease: workers.example.com}
    reconcile:
      Worker:
        # Not a field of the pod template, so that proving a reconcile rolls nothing out.
        tamper: {kind: Deployment, path: ".metadata.labels['queue.example.com/worker']"}
    releases:
      "0.1": # before the webhook and leader election
        install:
          - kustomize: config/default
            skip: [{kind: ValidatingWebhookConfiguration}]
            patch: [{kind: Deployment, with: [{op: remove, path: /spec/template/spec/containers/0/args/0}]}]
        ready: {}
    faults:
      status-forbidden:
        patch: [{kind: ClusterRole, name: workers, with: [{op: remove, path: /rules/1}]}]
        caughtBy: [W1]
      updates-not-validated:
        patch:
          - kind: ValidatingWebhookConfiguration
            with: [{op: replace, path: /webhooks/0/rules/0/operations, value: [CREATE]}]
        caughtBy: [W8]
      create-forbidden:
        patch: [{kind: ClusterRole, name: workers, with: [{op: remove, path: /rules/3/verbs/2}]}]
        caughtBy: [W6]
