{apiVersion: v1, kind: Namespace, metadata: {name: conformance}}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: conformance}
spec: {clusterIP: None, selector: {app: web}, ports: [{port: 8080}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web, namespace: conformance}
spec:
  replicas: 2
  serviceName: web
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: example.com/gherkube/conformance:latest
          env: [{name: COLOUR, value: blue}]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
