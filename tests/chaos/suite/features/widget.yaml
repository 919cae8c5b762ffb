apiVersion: demo.example.com/v1
kind: Widget
metadata: {name: web}
spec: {text: one}
