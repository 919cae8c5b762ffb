apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {control-plane: controller-manager}
  ports: [{port: 443, targetPort: webhook}]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: certs}
spec:
  dnsNames: [{{ .Release.Name }}.{{ .Release.Namespace }}.svc]
  secretName: certs
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Name }}}
webhooks:
  - name: gizmo.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {namespace: {{ .Release.Namespace }}, name: {{ .Release.Name }}, path: /validate}
    objectSelector: {matchLabels: {gizmo: "true"}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
