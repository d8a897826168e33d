{{- if .Values.rbac.create }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "kubereduce.fullname" . }}
  {{- include "kubereduce.metadata" (list . dict) | nindent 2 }}
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, get, list, watch, delete]
  # A pod is deleted when it is stuck, a backup has overtaken it, or a sidecar outlives its task.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, delete]
  # Only events tell of a quota, a Pod Security refusal or a volume that does not mount.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "kubereduce.fullname" . }}
  {{- include "kubereduce.metadata" (list . dict) | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "kubereduce.fullname" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "kubereduce.serviceAccountName" (list . "coordinator") | quote }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
