# A fixture: holds the release of a ConfigMap labelled example.com/race, and writes meanwhile.
apiVersion: v1
kind: Namespace
metadata: {name: racer}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: racer, namespace: racer}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: racer}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: racer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: racer}
subjects: [{kind: ServiceAccount, name: racer, namespace: racer}]
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: racer, namespace: racer}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: racer, namespace: racer}
spec:
  secretName: racer-cert
  dnsNames: [racer.racer.svc]
  issuerRef: {kind: Issuer, name: racer}
---
apiVersion: v1
kind: Service
metadata: {name: racer, namespace: racer}
spec:
  selector: {app.kubernetes.io/name: racer}
  ports: [{port: 443, targetPort: webhook}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: racer, namespace: racer}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: racer}
  template:
    metadata:
      labels: {app.kubernetes.io/name: racer}
    spec:
      serviceAccountName: racer
      securityContext: {runAsNonRoot: true, runAsUser: 65532}
      containers:
        - name: webhook
          image: example.com/gherkube/racer:dev
          imagePullPolicy: IfNotPresent
          command: [python3, -m, operators.lockedresource.racer]
          args: [--health-port=8081, --port=9443, --certificates=/run/certificates]
          ports: [{name: health, containerPort: 8081}, {name: webhook, containerPort: 9443}]
          readinessProbe: {httpGet: {path: /readyz, port: health}, periodSeconds: 1}
          volumeMounts: [{name: certificates, mountPath: /run/certificates, readOnly: true}]
      volumes:
        - {name: certificates, secret: {secretName: racer-cert}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: racer
  annotations: {cert-manager.io/inject-ca-from: racer/racer}
webhooks:
  - name: racer.example.com
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    clientConfig:
      service: {name: racer, namespace: racer, path: /race}
    objectSelector:
      matchExpressions: [{key: example.com/race, operator: Exists}]
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [UPDATE]}
