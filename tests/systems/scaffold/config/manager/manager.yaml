apiVersion: v1
kind: Namespace
metadata: {name: system}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: controller-manager, namespace: system}
spec:
  replicas: 1
  selector:
    matchLabels: {control-plane: controller-manager}
  template:
    metadata:
      labels: {control-plane: controller-manager}
    spec:
      serviceAccountName: controller-manager
      securityContext: {runAsNonRoot: true}
      terminationGracePeriodSeconds: 10
      containers:
        - name: manager
          image: controller:latest
          command: [python, /manager.py]
          args: [--leader-elect, "--health-probe-bind-address=:8081", "--metrics-bind-address=:8443"]
          readinessProbe: {httpGet: {path: /readyz, port: 8081}, periodSeconds: 1}
