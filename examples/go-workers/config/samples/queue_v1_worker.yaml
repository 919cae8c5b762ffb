apiVersion: queue.example.com/v1
kind: Worker
metadata:
  name: mailer
spec:
  image: registry.k8s.io/pause:3.10
  secretName: broker
