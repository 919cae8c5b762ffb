apiVersion: v1
kind: Service
metadata:
  name: kollect-webhook
  namespace: {{ .Release.Namespace | quote }}
spec:
  selector: {app.kubernetes.io/name: kollect}
  ports: [{name: https, port: 443, targetPort: webhook}]
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: kollect
  namespace: {{ .Release.Namespace | quote }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: kollect-webhook
  namespace: {{ .Release.Namespace | quote }}
spec:
  secretName: kollect-webhook
  dnsNames:
    - kollect-webhook.{{ .Release.Namespace }}.svc
  issuerRef: {kind: Issuer, name: kollect}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: kollect
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/kollect-webhook
webhooks:
  - name: vkollectclustertarget.kb.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service:
        name: kollect-webhook
        namespace: {{ .Release.Namespace | quote }}
        path: /validate-kollect-dev-v1alpha1-kollectclustertarget
    rules:
      - apiGroups: [kollect.dev]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources: [kollectclustertargets]
  - name: vkollectclusterinventory.kb.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service:
        name: kollect-webhook
        namespace: {{ .Release.Namespace | quote }}
        path: /validate-kollect-dev-v1alpha1-kollectclusterinventory
    rules:
      - apiGroups: [kollect.dev]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources: [kollectclusterinventories]
  - name: vkollectclusterscope.kb.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service:
        name: kollect-webhook
        namespace: {{ .Release.Namespace | quote }}
        path: /validate-kollect-dev-v1alpha1-kollectclusterscope
    rules:
      - apiGroups: [kollect.dev]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources: [kollectclusterscopes]
  - name: vkollectprofile.kb.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service:
        name: kollect-webhook
        namespace: {{ .Release.Namespace | quote }}
        path: /validate-kollect-dev-v1alpha1-kollectprofile
    rules:
      - apiGroups: [kollect.dev]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources: [kollectprofiles]
