apiVersion: v1
kind: Secret
metadata:
  name: broker
stringData:
  BROKER_PASSWORD: first-password
