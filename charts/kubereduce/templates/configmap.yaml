{{- $files := dict }}
{{- include "kubereduce.flatten" (list $files "" .Values.files) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "kubereduce.fullname" . }}
  {{- include "kubereduce.metadata" (list . dict) | nindent 2 }}
data:
  # Task pods start from this. While the image is empty they run the coordinator's.
  pod-template.yaml: |
    {{- include "kubereduce.pod" (dict "root" . "role" "tasks" "component" "task"
        "spec" "automountServiceAccountToken: false"
        "container" (printf "image: %q" .Values.tasks.image)) | nindent 4 }}
{{- with $files }}
binaryData:
  {{- range $name, $content := . }}
  file-{{ sha256sum $name | trunc 12 }}: {{ b64enc $content | quote }}
  {{- end }}
{{- end }}
