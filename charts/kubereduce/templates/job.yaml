{{- if not (or .Values.schedule .Values.suspend) }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "kubereduce.jobName" . }}
  {{- include "kubereduce.metadata" (list . dict) | nindent 2 }}
spec:
  {{- include "kubereduce.run" . | nindent 2 }}
{{- end }}
