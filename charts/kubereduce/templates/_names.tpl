{{/* At most 40 characters, which leaves room for what Jobs and CronJobs add. */}}
{{- define "kubereduce.fullname" -}}
{{- $name := contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) -}}
{{- $name = .Values.fullnameOverride | default $name | replace "." "-" -}}
{{- if gt (len $name) 40 -}}
{{ trunc 33 $name | trimSuffix "-" }}-{{ sha256sum $name | trunc 6 }}
{{- else -}}
{{ $name }}
{{- end -}}
{{- end }}

{{/* A Job cannot be changed, so each revision has its own. `helm template` has only the values to go by. */}}
{{- define "kubereduce.jobName" -}}
{{ include "kubereduce.fullname" . }}-{{ .Release.Revision }}-{{ list .Values .Chart.Version | toJson | sha256sum | trunc 6 }}
{{- end }}

{{/* Takes (list $ ROLE), where ROLE is coordinator or tasks. */}}
{{- define "kubereduce.serviceAccountName" -}}
{{- $root := first . -}}
{{- $account := (get $root.Values (last .)).serviceAccount -}}
{{ $account.name | default ($account.create | ternary (printf "%s-%s" (include "kubereduce.fullname" $root) (last .)) "default") }}
{{- end }}

{{- define "kubereduce.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ include "kubereduce.text" (.tag | default $.Chart.AppVersion) }}{{ end }}
{{- end -}}
{{- end }}

{{- define "kubereduce.selectorLabels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Labels, and annotations if there are any. Takes (list $ ANNOTATIONS). */}}
{{- define "kubereduce.metadata" -}}
{{- $root := first . -}}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "kubereduce.selectorLabels" $root | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
  helm.sh/chart: {{ printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" }}
  {{- with include "kubereduce.textMap" (list $root.Values.commonLabels) }}{{ . | nindent 2 }}{{ end }}
{{- with include "kubereduce.textMap" (list $root.Values.commonAnnotations (last .)) }}
annotations:
  {{- . | nindent 2 }}
{{- end }}
{{- end }}
