{{/* The coordinator's variables as JSON: {"plain": {NAME: VALUE}, "secret": {NAME: VALUE}}. */}}
{{- define "kubereduce.settings" -}}
{{- $values := .Values -}}
{{- $plain := dict -}}
{{- range $key := list "job" "input" "output" "fs" "buckets" "reducers" "sorted" "parallelism" "memory" "overwrite" "resume"
    "require" "work" "logs" "logFormat" "time" "timeOffset" "startTimeout" "mapper" "reducer" "combiner" "archives" "task" -}}
  {{- $value := index $values $key -}}
  {{- if kindIs "slice" $value }}{{ $value = join "\n" $value }}{{ end -}}
  {{- if or $value (not (kindIs "bool" $value)) -}}
    {{- $_ := set $plain (print "MR_" (snakecase $key | upper)) (include "kubereduce.text" $value) -}}
  {{- end -}}
{{- end -}}
{{- $_ := set $plain "MR_FILES" (join "\n" $values.fileLocations) -}}

{{- $files := dict -}}
{{- $paths := list -}}
{{- include "kubereduce.flatten" (list $files "" $values.files) -}}
{{- range keys $files | sortAlpha }}{{ $paths = append $paths (print "/etc/kubereduce/files/" .) }}{{ end -}}
{{- $_ = set $plain "MR_FILE" (join "\n" $paths) -}}

{{- $conf := dict -}}
{{- include "kubereduce.flatten" (list $conf "" $values.conf) -}}
{{- if include "kubereduce.isDemo" . -}}
  {{- $_ = mergeOverwrite $plain (dict "MR_JOB" "delaycount" "MR_INPUT" "file:///usr/share/kubereduce/examples/flights.csv" "MR_PREVIEW" "5") -}}
  {{- if not (or $conf.workType $conf.delayType) }}{{ $_ = set $conf "workType" "departure" }}{{ end -}}
{{- else if and (not $values.job) (or $values.mapper (has "-mapper" $values.args)) -}}
  {{- $_ = set $plain "MR_JOB" "streaming" -}}
{{- end -}}
{{- if $conf }}{{ $_ = set $plain "MR_CONF" (toJson $conf) }}{{ end -}}

{{- $cmdenv := dict -}}
{{- $lines := list -}}
{{- include "kubereduce.flatten" (list $cmdenv "" $values.cmdenv) -}}
{{- range $name, $value := $cmdenv }}{{ $lines = append $lines (print $name "=" $value) }}{{ end -}}
{{- $_ = set $plain "MR_CMDENV" (join "\n" $lines) -}}

{{- $secret := dict -}}
{{- range $variable, $options := dict "MR_CONF" $conf "MR_CMDENV" $cmdenv -}}
  {{- range keys $options -}}
    {{- if include "kubereduce.isSecret" . }}{{ $_ = set $secret $variable (get $plain $variable) }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- range $name, $value := $plain -}}
  {{- if or (not $value) (hasKey $secret $name) }}{{ $_ = unset $plain $name }}{{ end -}}
{{- end -}}
{{ dict "plain" $plain "secret" $secret | toJson }}
{{- end }}

{{/* The user's `env` in the same form, with "references" for the entries that have a valueFrom. */}}
{{- define "kubereduce.userEnv" -}}
{{- $env := dict "plain" dict "secret" dict "references" list -}}
{{- $literals := dict -}}
{{- if kindIs "map" .Values.env -}}
  {{- include "kubereduce.flatten" (list $literals "" .Values.env) -}}
{{- else -}}
  {{- range .Values.env -}}
    {{- if .valueFrom -}}
      {{- $_ := set $env "references" (append $env.references .) -}}
    {{- else -}}
      {{- $_ := set $literals .name (include "kubereduce.text" .value) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- range $name, $value := $literals -}}
  {{- $_ := set (empty (include "kubereduce.isSecret" $name) | ternary $env.plain $env.secret) $name $value -}}
{{- end -}}
{{ toJson $env }}
{{- end }}

{{/* A container's env entries. Takes (list $ VARIABLES), with VARIABLES as above. */}}
{{- define "kubereduce.env" -}}
{{- $root := first . -}}
{{- with last . -}}
{{- range $name, $value := .plain }}
- name: {{ toYaml $name }}
  value: {{ include "kubereduce.literal" $value }}
{{- end }}
{{- range $name, $_ := .secret }}
- name: {{ toYaml $name }}
  valueFrom:
    secretKeyRef: {name: {{ include "kubereduce.fullname" $root }}, key: {{ quote $name }}}
{{- end }}
{{- with .references }}
{{ toYaml . }}
{{- end }}
{{- end -}}
{{- end }}
