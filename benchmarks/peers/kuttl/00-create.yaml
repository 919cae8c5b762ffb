apiVersion: demo.example.com/v1
kind: Widget
metadata: {name: w}
spec: {text: one}
