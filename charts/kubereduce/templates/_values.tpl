{{/*
A value as the user wrote it. Helm reads 134217728 as a float, which would print as 1.34217728e+08,
and `--set x={a,b}` as a list.
*/}}
{{- define "kubereduce.text" -}}
{{- if kindIs "string" . -}}
  {{ . }}
{{- else if kindIs "slice" . -}}
  {{ range $i, $item := . }}{{ if $i }},{{ end }}{{ include "kubereduce.text" $item }}{{ end }}
{{- else if not (kindIs "invalid" .) -}}
  {{ toJson . }}
{{- end -}}
{{- end }}

{{/* Undoes Helm's nesting of dotted keys. Takes (list INTO PREFIX MAP), and fills INTO with text. */}}
{{- define "kubereduce.flatten" -}}
{{- $into := index . 0 -}}
{{- $prefix := index . 1 -}}
{{- range $key, $value := index . 2 -}}
  {{- if kindIs "map" $value -}}
    {{- include "kubereduce.flatten" (list $into (print $prefix $key ".") $value) -}}
  {{- else if not (kindIs "invalid" $value) -}}
    {{- $_ := set $into (print $prefix $key) (include "kubereduce.text" $value) -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/* Flattens and merges a list of maps, the later winning, into YAML. It is empty if they are. */}}
{{- define "kubereduce.textMap" -}}
{{- $flat := dict -}}
{{- range . }}{{ include "kubereduce.flatten" (list $flat "" .) }}{{ end -}}
{{- if $flat }}{{ toYaml $flat }}{{ end -}}
{{- end }}

{{/* Keeps text from the kubelet, which expands $(NAME) and halves $$, and from Helm, which drops "<no value>". */}}
{{- define "kubereduce.literal" -}}
{{ include "kubereduce.text" . | replace "$" "$$" | quote | replace "<no value>" `\x3cno value>` }}
{{- end }}

{{/* Not empty if a name suggests a credential. A test keeps the pattern equal to the coordinator's. */}}
{{- define "kubereduce.isSecret" -}}
{{- if regexMatch `(?i)secret|passw(or)?d|passphrase|credential|(token|[._-]pass|[._-]pwd|authorization)($|[._-])|(access|api|private|account|encryption|auth)[._-]?key` . }}true{{ end -}}
{{- end }}

{{/* Not empty if the values name no work, so that the example runs. */}}
{{- define "kubereduce.isDemo" -}}
{{- with .Values -}}
{{- if and (not (or .input .mapper .task)) (has .job (list "" "delaycount")) (not (has "-input" .args)) }}true{{ end -}}
{{- end -}}
{{- end }}

{{/* The s3://bucket or gs://bucket that a location is in, if any. Takes (list $ LOCATION). */}}
{{- define "kubereduce.bucketOf" -}}
{{- $location := contains "://" (last .) | ternary (last .) (first .).Values.fs -}}
{{ regexFind `^(?i:s3[an]?|gs)://[^/]+` $location }}
{{- end }}

{{/* The name of the claim that pods mount, if any. */}}
{{- define "kubereduce.claim" -}}
{{- $wanted := .Values.persistence.enabled -}}
{{- if kindIs "invalid" $wanted -}}
  {{- $wanted = .Values.persistence.existingClaim -}}
  {{- $inputs := kindIs "slice" .Values.input | ternary .Values.input (list .Values.input) -}}
  {{- range append $inputs .Values.output | compact -}}
    {{- $wanted = or $wanted (not (include "kubereduce.bucketOf" (list $ .))) -}}
  {{- end -}}
{{- end -}}
{{- if $wanted }}{{ .Values.persistence.existingClaim | default (include "kubereduce.fullname" .) }}{{ end -}}
{{- end }}
