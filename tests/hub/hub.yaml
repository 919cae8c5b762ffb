apiVersion: v1
kind: Namespace
metadata: {name: hub-system}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: parcels.hub.example.com}
spec:
  group: hub.example.com
  scope: Namespaced
  names: {kind: Parcel, plural: parcels}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties: {text: {type: string}, tick: {type: integer}, mode: {type: string}}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: hub, namespace: hub-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: hub}
rules:
  - {apiGroups: [hub.example.com], resources: [parcels], verbs: [get, list, watch, patch]}
  - {apiGroups: [hub.example.com], resources: [parcels/status], verbs: [update]}
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: hub}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hub}
subjects: [{kind: ServiceAccount, name: hub, namespace: hub-system}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hub, namespace: hub-system}
spec:
  selector:
    matchLabels: {app: hub}
  template:
    metadata:
      labels: {app: hub}
    spec:
      serviceAccountName: hub
      containers:
        - name: manager
          image: example.com/hub:dev
          args: [--health-port=8082]
          ports: [{name: health, containerPort: 8082}]
          readinessProbe: {httpGet: {path: /readyz, port: health}, periodSeconds: 1}
