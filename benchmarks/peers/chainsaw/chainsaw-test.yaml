apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: change
spec:
  steps:
    - try:
        - create:
            resource:
              {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: w}, spec: {text: one}}
        - assert:
            resource:
              apiVersion: demo.example.com/v1
              kind: Widget
              metadata: {name: w}
              status:
                conditions:
                  - {type: Ready, status: "True"}
        - patch:
            resource:
              {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: w}, spec: {text: two}}
        - assert:
            resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: w}, data: {text: two}}
