apiVersion: demo.example.com/v1
kind: Widget
metadata: {name: w}
status:
  conditions:
    - {type: Ready, status: "True"}
