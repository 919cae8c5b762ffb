apiVersion: operator-utils.example.io/v1alpha1
kind: TemplatedEnforcingCRD
metadata: {name: north}
spec:
  templates:
    - objectTemplate: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "{{ .Name }}", namespace: "{{ .Namespace }}"}
        data: {parent: "{{ .Name }}"}
---
apiVersion: operator-utils.example.io/v1alpha1
kind: TemplatedEnforcingCRD
metadata: {name: east}
spec:
  templates:
    - objectTemplate: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "{{ .Name }}", namespace: "{{ .Namespace }}"}
        data: {parent: "{{ .Name }}"}
---
apiVersion: operator-utils.example.io/v1alpha1
kind: TemplatedEnforcingCRD
metadata: {name: south}
spec:
  templates:
    - objectTemplate: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "{{ .Name }}", namespace: "{{ .Namespace }}"}
        data: {parent: "{{ .Name }}"}
---
apiVersion: operator-utils.example.io/v1alpha1
kind: TemplatedEnforcingCRD
metadata: {name: west}
spec:
  templates:
    - objectTemplate: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "{{ .Name }}", namespace: "{{ .Namespace }}"}
        data: {parent: "{{ .Name }}"}
