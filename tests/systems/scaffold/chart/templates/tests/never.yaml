apiVersion: v1
kind: ConfigMap
metadata:
  name: only-for-helm-test
  annotations: {helm.sh/hook: test}
