apiVersion: apps/v1
kind: Deployment
metadata: {name: lockedresource, namespace: operator-utils}
spec:
  replicas: 1
  strategy: {type: Recreate} # there is no leader election
  selector:
    matchLabels: {app.kubernetes.io/name: lockedresource}
  template:
    metadata:
      labels: {app.kubernetes.io/name: lockedresource}
    spec:
      serviceAccountName: lockedresource
      securityContext: {runAsNonRoot: true, runAsUser: 65532}
      containers:
        - name: manager
          image: example.com/gherkube/lockedresource:dev
          imagePullPolicy: IfNotPresent
          command: [python3, -m, operators.lockedresource]
          args: [--health-port=8081, --log-level=debug]
          ports: [{name: health, containerPort: 8081}]
          readinessProbe: {httpGet: {path: /readyz, port: health}, periodSeconds: 1}
          livenessProbe: {httpGet: {path: /healthz, port: health}, timeoutSeconds: 5}
