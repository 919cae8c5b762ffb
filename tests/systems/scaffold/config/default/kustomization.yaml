namespace: gadgets-system
namePrefix: gadgets-
resources: [../crd, ../rbac, ../manager, ../webhook, ../certmanager]
patches:
  - path: manager_webhook_patch.yaml
    target: {kind: Deployment}
replacements:
  - source: {kind: Service, name: webhook-service, fieldPath: .metadata.name}
    targets:
      - select: {kind: Certificate, name: serving-cert}
        fieldPaths: [.spec.dnsNames.0]
        options: {delimiter: ., index: 0}
  - source: {kind: Service, name: webhook-service, fieldPath: .metadata.namespace}
    targets:
      - select: {kind: Certificate, name: serving-cert}
        fieldPaths: [.spec.dnsNames.0]
        options: {delimiter: ., index: 1}
  - source: {kind: Certificate, name: serving-cert, fieldPath: .metadata.namespace}
    targets:
      - select: {kind: ValidatingWebhookConfiguration}
        fieldPaths: [".metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 0, create: true}
      - select: {kind: CustomResourceDefinition}
        fieldPaths: [".metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 0, create: true}
  - source: {kind: Certificate, name: serving-cert, fieldPath: .metadata.name}
    targets:
      - select: {kind: ValidatingWebhookConfiguration}
        fieldPaths: [".metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 1, create: true}
      - select: {kind: CustomResourceDefinition}
        fieldPaths: [".metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 1, create: true}
