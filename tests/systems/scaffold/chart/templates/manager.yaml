apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  selector:
    matchLabels: {control-plane: controller-manager}
  template:
    metadata:
      labels: {control-plane: controller-manager}
    spec:
      volumes: [{name: certs, secret: {secretName: certs}}]
      containers:
        - name: manager
          image: controller:latest
          command: [python, /manager.py]
          args:
            - --health-probe-bind-address=:8081
            - --metrics-bind-address=:8443
            - --webhook-cert-path=/certs
            - --largest={{ .Values.largest }}
          ports: [{name: webhook, containerPort: 9443}]
          volumeMounts: [{name: certs, mountPath: /certs}]
          readinessProbe: {httpGet: {path: /readyz, port: 8081}, periodSeconds: 1}
