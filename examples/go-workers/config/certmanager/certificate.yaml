apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: workers
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: workers-webhook
spec:
  issuerRef: {name: workers}
  secretName: workers-webhook
  dnsNames: [workers-webhook.workers-system.svc]
