apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: workers
  annotations:
    cert-manager.io/inject-ca-from: workers-system/workers-webhook
webhooks:
  - name: workers.queue.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service:
        name: workers-webhook
        namespace: workers-system
        path: /validate-queue-example-com-v1-worker
    rules:
      - apiGroups: [queue.example.com]
        apiVersions: [v1]
        resources: [workers]
        operations: [CREATE, UPDATE]
