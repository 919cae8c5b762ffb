apiVersion: v1
kind: Service
metadata: {name: demo, namespace: demo-system}
spec:
  selector: {app: demo}
  ports: [{port: 443, targetPort: 9443}]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: demo, namespace: demo-system}
spec:
  secretName: demo-tls
  dnsNames: [demo.demo-system.svc]
  issuerRef: {name: demo}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: demo
  annotations: {cert-manager.io/inject-ca-from: demo-system/demo}
webhooks:
  - name: widgets.demo.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: {name: demo, namespace: demo-system, path: /validate}
    rules:
      - apiGroups: [demo.example.com]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [widgets]
