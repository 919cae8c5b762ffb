apiVersion: apps/v1
kind: Deployment
metadata: {name: olmv0, namespace: olmv0-system}
spec:
  replicas: 1
  strategy: {type: Recreate} # there is no leader election
  selector:
    matchLabels: {app.kubernetes.io/name: olmv0}
  template:
    metadata:
      labels: {app.kubernetes.io/name: olmv0}
    spec:
      serviceAccountName: olmv0
      securityContext: {runAsNonRoot: true, runAsUser: 65532}
      containers:
        - name: manager
          image: example.com/gherkube/olmv0:dev
          imagePullPolicy: IfNotPresent
          command: [python3, -m, fixtures.olmv0]
          args: [--health-port=8081]
          ports: [{name: health, containerPort: 8081}]
          readinessProbe: {httpGet: {path: /readyz, port: health}, periodSeconds: 1}
