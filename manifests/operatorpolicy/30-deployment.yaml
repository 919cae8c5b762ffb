apiVersion: apps/v1
kind: Deployment
metadata: {name: operatorpolicy, namespace: operatorpolicy-system}
spec:
  replicas: 1
  strategy: {type: Recreate} # there is no leader election
  selector:
    matchLabels: {app.kubernetes.io/name: operatorpolicy}
  template:
    metadata:
      labels: {app.kubernetes.io/name: operatorpolicy}
    spec:
      serviceAccountName: operatorpolicy
      securityContext: {runAsNonRoot: true, runAsUser: 65532}
      containers:
        - name: manager
          image: example.com/gherkube/operatorpolicy:dev
          imagePullPolicy: IfNotPresent
          command: [python3, -m, operators.operatorpolicy]
          args: [--health-port=8081]
          ports: [{name: health, containerPort: 8081}]
          readinessProbe: {httpGet: {path: /readyz, port: health}, periodSeconds: 1}
