{{/* Refuses at install what would otherwise fail in a pod, or leak. */}}
{{- define "kubereduce.check" -}}
{{- $values := .Values -}}
{{- if not (include "kubereduce.isDemo" .) -}}
  {{- if not (or $values.input (has "-input" $values.args)) -}}
    {{- fail "set `input`: the location, or the list of locations, to read" -}}
  {{- end -}}
  {{- if not (or $values.job $values.mapper (has "-mapper" $values.args)) -}}
    {{- fail "set `job` to delaycount, wordcount, sort, streaming or a job in `task`, or else set `mapper`" -}}
  {{- end -}}
{{- end -}}
{{- range $values.args -}}
  {{- $name := regexReplaceAll `^--?(cmdenv|D|jobconf)=` (toString .) "" | regexFind `^[^=\s]+=` | trimSuffix "=" -}}
  {{- if include "kubereduce.isSecret" $name -}}
    {{- fail (printf "anyone who can read Jobs would see %s in `args`; give it in `conf` or `cmdenv`, which keep it in a Secret" $name) -}}
  {{- end -}}
{{- end -}}
{{- if and $values.schedule (not $values.overwrite) (not (has "-overwrite" $values.args)) -}}
  {{- include "kubereduce.checkSchedule" $values -}}
{{- end -}}
{{- end }}

{{/* The output must name every part of the time in which two scheduled runs can differ. */}}
{{- define "kubereduce.checkSchedule" -}}
{{- $output := has "-output" .args | ternary (join " " .args) (print .fs .output) -}}
{{- $macros := dict "@hourly" "0 * * * *" "@daily" "0 0 * * *" "@midnight" "0 0 * * *" "@weekly" "0 0 * * 0"
    "@monthly" "0 0 1 * *" "@yearly" "0 0 1 1 *" "@annually" "0 0 1 1 *" -}}
{{- $fields := regexSplit `\s+` (get $macros .schedule | default .schedule | trim) -1 -}}
{{- if ne (len $fields) 5 }}{{ $fields = list "*" "*" "*" "*" "*" }}{{ end -}}
{{- $day := has (index $fields 4) (list "*" "?") | ternary (index $fields 2) "*" -}}
{{- $missing := list -}}
{{- range list (list "${YEAR}" "*") (list "${MONTH}" (index $fields 3)) (list "${DAY}" $day)
    (list "${HOUR}" (index $fields 1)) (list "${MINUTE}" (index $fields 0)) -}}
  {{- if not (or (regexMatch `^\w+$` (last .)) (contains (first .) $output)) }}{{ $missing = append $missing (first .) }}{{ end -}}
{{- end -}}
{{- if contains "${RUN}" $output -}}
{{- else if .time -}}
  {{- fail "with `time` set, every scheduled run would hit the first one's output; unset it, or set overwrite=true" -}}
{{- else if $missing -}}
  {{- fail (printf "a later run of the schedule %q would hit an earlier one's output; add %s or else ${RUN} to `output`, or set overwrite=true" .schedule (join " " $missing)) -}}
{{- end -}}
{{- end }}
