apiVersion: v1
kind: Service
metadata:
  name: workers-webhook
spec:
  selector: {app: workers}
  ports:
    - {port: 443, targetPort: webhook}
