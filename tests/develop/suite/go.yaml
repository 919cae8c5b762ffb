apiVersion: apps/v1
kind: Deployment
metadata: {name: go}
spec:
  selector: {matchLabels: {app: go}}
  template:
    metadata: {labels: {app: go}}
    spec:
      containers:
        - name: main
          image: example.com/go
          args: [--leader-elect]
