apiVersion: v1
kind: ConfigMap
metadata: {name: w}
data: {text: two}
