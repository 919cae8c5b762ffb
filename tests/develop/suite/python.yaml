apiVersion: apps/v1
kind: Deployment
metadata: {name: python}
spec:
  selector: {matchLabels: {app: python}}
  template:
    metadata: {labels: {app: python}}
    spec:
      containers:
        - name: main
          image: example.com/python
          ports: [{containerPort: 8080}]
          readinessProbe: {httpGet: {port: 8080}}
          livenessProbe: {httpGet: {port: 8080}, initialDelaySeconds: 60}
