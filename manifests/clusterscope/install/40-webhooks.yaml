apiVersion: v1
kind: Service
metadata: {name: kollect-webhook, namespace: kollect-system}
spec:
  selector: {app.kubernetes.io/name: kollect}
  ports: [{name: https, port: 443, targetPort: webhook}]
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: kollect, namespace: kollect-system}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: kollect-webhook, namespace: kollect-system}
spec:
  secretName: kollect-webhook
  dnsNames: [kollect-webhook.kollect-system.svc]
  issuerRef: {kind: Issuer, name: kollect}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: kollect
  annotations:
    cert-manager.io/inject-ca-from: kollect-system/kollect-webhook
webhooks:
  - name: vkollectclustertarget.kb.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service:
        name: kollect-webhook
        namespace: kollect-system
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
        namespace: kollect-system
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
        namespace: kollect-system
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
        namespace: kollect-system
        path: /validate-kollect-dev-v1alpha1-kollectprofile
    rules:
      - apiGroups: [kollect.dev]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources: [kollectprofiles]
