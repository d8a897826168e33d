{{- range $role := list "coordinator" "tasks" }}
{{- with (get $.Values $role).serviceAccount }}
{{- if .create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "kubereduce.serviceAccountName" (list $ $role) | quote }}
  {{- include "kubereduce.metadata" (list $ .annotations) | nindent 2 }}
automountServiceAccountToken: false
{{- end }}
{{- end }}
{{- end }}
