# Wanted for its ca.crt, which vouches for catalogs and registries.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: olm, namespace: olmv1-system}
spec:
  secretName: olm-cert
  dnsNames: [olm.olmv1-system.svc]
  issuerRef: {kind: ClusterIssuer, name: olmv1-ca}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: olm, namespace: olmv1-system}
spec:
  replicas: 1
  strategy: {type: Recreate} # there is no leader election
  selector:
    matchLabels: {app.kubernetes.io/name: olm}
  template:
    metadata:
      labels: {app.kubernetes.io/name: olm}
    spec:
      serviceAccountName: olm
      securityContext: {runAsNonRoot: true, runAsUser: 65532}
      containers:
        - name: manager
          image: example.com/gherkube/olm:dev
          imagePullPolicy: IfNotPresent
          command: [python3, -m, operators.olm]
          args: [--health-port=8081, --ca-file=/run/certificates/ca.crt]
          ports: [{name: health, containerPort: 8081}]
          readinessProbe: {httpGet: {path: /readyz, port: health}, periodSeconds: 1}
          livenessProbe: {httpGet: {path: /healthz, port: health}, timeoutSeconds: 5}
          volumeMounts: [{name: certificates, mountPath: /run/certificates, readOnly: true}]
      volumes:
        - name: certificates
          secret: {secretName: olm-cert, items: [{key: ca.crt, path: ca.crt}]}
