apiVersion: operator-utils.example.io/v1alpha1
kind: EnforcingCRD
metadata: {name: lock}
spec:
  resources:
    - object:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: first, namespace: "${NAMESPACE}"}
        data: {b: rendered}
    - object:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: second, namespace: "${NAMESPACE}"}
        data: {b: rendered}
