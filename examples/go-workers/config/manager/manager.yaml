apiVersion: v1
kind: Namespace
metadata:
  name: workers-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: workers
spec:
  selector:
    matchLabels: {app: workers}
  template:
    metadata:
      labels: {app: workers}
    spec:
      serviceAccountName: workers
      containers:
        - name: manager
          image: example.com/workers:0.1.0
          args: [--leader-elect, --webhook-cert-path=/certs]
          ports:
            - {name: webhook, containerPort: 9443}
            - {name: health, containerPort: 8081}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
          volumeMounts:
            - {name: certs, mountPath: /certs, readOnly: true}
      volumes:
        - name: certs
          secret: {secretName: workers-webhook}
