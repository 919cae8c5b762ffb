apiVersion: v1
kind: Namespace
metadata: {name: pages-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: pages, namespace: pages-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: pages}
rules:
  - {apiGroups: [example.com], resources: [pages], verbs: [list, watch, patch]}
  - {apiGroups: [example.com], resources: [pages/status], verbs: [patch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [list, watch, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: pages}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pages}
subjects: [{kind: ServiceAccount, name: pages, namespace: pages-system}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pages, namespace: pages-system}
spec:
  replicas: 1
  strategy: {type: Recreate} # --standalone: two must not run at once
  selector:
    matchLabels: {app.kubernetes.io/name: pages}
  template:
    metadata:
      labels: {app.kubernetes.io/name: pages}
    spec:
      serviceAccountName: pages
      securityContext: {runAsNonRoot: true}
      containers:
        - name: operator
          image: example.com/pages:dev
          args: [pages.py, --all-namespaces, --standalone, "--liveness=http://0.0.0.0:8080/healthz"]
          ports: [{name: health, containerPort: 8080}]
          readinessProbe: {httpGet: {path: /healthz, port: health}, periodSeconds: 1}
