{{- if .Values.schedule }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "kubereduce.fullname" . }}
  {{- include "kubereduce.metadata" (list . dict) | nindent 2 }}
spec:
  {{- range $field := list "schedule" "timeZone" "suspend" "concurrencyPolicy" "startingDeadlineSeconds" "successfulJobsHistoryLimit" "failedJobsHistoryLimit" }}
  {{- if include "kubereduce.text" (index $.Values $field) }}
  {{ $field }}: {{ index $.Values $field | toJson }}
  {{- end }}
  {{- end }}
  jobTemplate:
    metadata:
      labels:
        {{- include "kubereduce.textMap" (list .Values.commonLabels (include "kubereduce.selectorLabels" . | fromYaml)) | nindent 8 }}
        app.kubernetes.io/component: coordinator
    spec:
      {{- include "kubereduce.run" . | nindent 6 }}
{{- end }}
