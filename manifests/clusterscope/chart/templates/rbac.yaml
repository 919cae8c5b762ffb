{{- $role := ternary "Role" "ClusterRole" .Values.tenantMode -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kollect
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}
metadata:
  name: kollect
{{- if .Values.tenantMode }}
  namespace: {{ .Release.Namespace | quote }}
rules:
  - {apiGroups: [kollect.dev], resources: [kollectprofiles], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
{{- else }}
rules:
  - {apiGroups: [kollect.dev], resources: [kollectclusterscopes], verbs: [get, list, watch]}
  - {apiGroups: [kollect.dev], resources: [kollectprofiles], verbs: [get, list, watch]}
  - {apiGroups: [kollect.dev], resources: [kollectclustertargets], verbs: [get, list, watch, patch]}
  - {apiGroups: [kollect.dev], resources: [kollectclusterinventories], verbs: [get, list, watch, patch]}
  - apiGroups: [kollect.dev]
    resources: [kollectclustertargets/status, kollectclusterinventories/status]
    verbs: [update]
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}Binding
metadata:
  name: kollect
{{- if .Values.tenantMode }}
  namespace: {{ .Release.Namespace | quote }}
{{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $role }}
  name: kollect
subjects:
  - kind: ServiceAccount
    name: kollect
    namespace: {{ .Release.Namespace | quote }}
