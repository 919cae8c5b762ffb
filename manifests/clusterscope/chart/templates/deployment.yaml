apiVersion: apps/v1
kind: Deployment
metadata:
  name: kollect
  namespace: {{ .Release.Namespace | quote }}
spec:
  replicas: 1
  strategy: {type: Recreate} # there is no leader election
  selector:
    matchLabels: {app.kubernetes.io/name: kollect}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kollect}
    spec:
      serviceAccountName: kollect
      securityContext: {runAsNonRoot: true, runAsUser: 65532}
      containers:
        - name: manager
          image: {{ .Values.image | quote }}
          imagePullPolicy: IfNotPresent
          command: [python3, -m, operators.clusterscope]
          args:
            - --health-port=8081
            - --cache-sync-timeout=3
            - --tenant-mode={{ .Values.tenantMode }}
          ports: [{name: health, containerPort: 8081}, {name: webhook, containerPort: 9443}]
          readinessProbe: {httpGet: {path: /readyz, port: health}, periodSeconds: 1}
          livenessProbe: {httpGet: {path: /healthz, port: health}, timeoutSeconds: 5}
          volumeMounts: [{name: certificates, mountPath: /run/certificates, readOnly: true}]
      volumes:
        - name: certificates
          secret: {secretName: kollect-webhook}
