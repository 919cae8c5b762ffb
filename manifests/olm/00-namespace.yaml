apiVersion: v1
kind: Namespace
metadata:
  name: olmv1-system
