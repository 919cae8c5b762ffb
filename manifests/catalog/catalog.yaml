apiVersion: v1
kind: Namespace
metadata: {name: catalog-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: catalog, namespace: catalog-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: catalog}
rules:
  - {apiGroups: [olm.operatorframework.io], resources: [clustercatalogs], verbs: [get, list, watch]}
  - {apiGroups: [olm.operatorframework.io], resources: [clustercatalogs/status], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: catalog}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: catalog}
subjects: [{kind: ServiceAccount, name: catalog, namespace: catalog-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: catalog, namespace: catalog-system}
rules:
  - {apiGroups: [""], resources: [services], resourceNames: [catalog], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: catalog, namespace: catalog-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: catalog}
subjects: [{kind: ServiceAccount, name: catalog, namespace: catalog-system}]
---
apiVersion: v1
kind: Service
metadata: {name: catalog, namespace: catalog-system}
spec:
  selector: {app.kubernetes.io/name: catalog}
  ports: [{name: https, port: 8444, targetPort: https}]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: catalog, namespace: catalog-system}
spec:
  secretName: catalog-cert
  dnsNames: [catalog.catalog-system.svc]
  issuerRef: {kind: ClusterIssuer, name: olmv1-ca}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: catalog, namespace: catalog-system}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: catalog}
  template:
    metadata:
      labels: {app.kubernetes.io/name: catalog}
    spec:
      serviceAccountName: catalog
      securityContext: {runAsNonRoot: true, runAsUser: 65532}
      containers:
        - name: server
          image: example.com/gherkube/catalog:dev
          imagePullPolicy: IfNotPresent
          command: [python3, -m, fixtures.catalog]
          args: [--service=catalog, --port=8444, --certificates=/run/certificates]
          ports: [{name: https, containerPort: 8444}]
          readinessProbe: {httpGet: {path: /v2/, port: https, scheme: HTTPS}, periodSeconds: 1}
          volumeMounts: [{name: certificates, mountPath: /run/certificates, readOnly: true}]
      volumes:
        - name: certificates
          secret: {secretName: catalog-cert}
