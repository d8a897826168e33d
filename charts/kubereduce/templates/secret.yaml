{{- $settings := include "kubereduce.settings" . | fromJson }}
{{- $env := include "kubereduce.userEnv" . | fromJson }}
{{- with merge dict $settings.secret $env.secret }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "kubereduce.fullname" $ }}
  {{- include "kubereduce.metadata" (list $ dict) | nindent 2 }}
data:
  {{- range $name, $value := . }}
  {{ quote $name }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
