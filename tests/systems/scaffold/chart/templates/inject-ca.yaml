# As in many charts, a Job injects the CA, and its pod has the operator's labels.
apiVersion: batch/v1
kind: Job
metadata:
  name: inject-ca
  annotations: {helm.sh/hook: post-install}
spec:
  template:
    metadata:
      labels: {control-plane: controller-manager}
    spec:
      restartPolicy: Never
      serviceAccountName: inject-ca
      volumes: [{name: certs, secret: {secretName: certs}}]
      containers:
        - name: inject
          image: controller:latest
          command: [python, /manager.py]
          args: [--webhook-cert-path=/certs, --inject-ca-into={{ .Release.Name }}]
          volumeMounts: [{name: certs, mountPath: /certs}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: inject-ca}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ .Release.Name }}-inject-ca}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ .Release.Name }}-inject-ca}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}-inject-ca}
subjects: [{kind: ServiceAccount, name: inject-ca, namespace: {{ .Release.Namespace }}}]
