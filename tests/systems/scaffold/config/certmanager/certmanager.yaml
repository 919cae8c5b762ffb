apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: selfsigned-issuer, namespace: system}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: serving-cert, namespace: system}
spec:
  dnsNames: [SERVICE_NAME.SERVICE_NAMESPACE.svc]
  issuerRef: {kind: Issuer, name: selfsigned-issuer}
  secretName: webhook-server-cert
---
# No replacement fills these placeholders in, as in a scaffold whose metrics use no Certificate.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: metrics-certs, namespace: system}
spec:
  dnsNames: [SERVICE_NAME.SERVICE_NAMESPACE.svc]
  issuerRef: {kind: Issuer, name: selfsigned-issuer}
  secretName: metrics-server-cert
