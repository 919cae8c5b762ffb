apiVersion: v1
kind: Service
metadata: {name: webhook-service, namespace: system}
spec:
  selector: {control-plane: controller-manager}
  ports: [{port: 443, targetPort: 9443}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: validating-webhook-configuration}
webhooks:
  - name: vgadget.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {namespace: system, name: webhook-service, path: /validate}
    rules:
      - {apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [gadgets]}
