{{/*
What all pod templates share. Takes a dict:
  root       $
  role       coordinator or tasks: whose account, resources and placement to use
  component  the label, and the container's name
  container  more of the container, as YAML
  env, mounts, volumes  more list items, as YAML
  spec       more of the pod's spec, as YAML
*/}}
{{- define "kubereduce.pod" -}}
{{- $values := .root.Values -}}
{{- $role := get $values .role -}}
{{- $claim := include "kubereduce.claim" .root -}}
{{- $labels := dict "app.kubernetes.io/component" .component -}}
{{- $affinity := deepCopy ($role.affinity | default dict) -}}
{{- if and $claim (eq $values.persistence.accessMode "ReadWriteOnce") -}}
  {{- /* Pods of one claim follow each other. The scheduler lets the first go anywhere. */ -}}
  {{- $mark := dict "kubereduce.io/claim" (trunc 63 $claim | trimAll "-.") -}}
  {{- $term := dict "topologyKey" "kubernetes.io/hostname" "labelSelector" (dict "matchLabels" $mark) -}}
  {{- $terms := append (dig "podAffinity" "requiredDuringSchedulingIgnoredDuringExecution" list $affinity) $term -}}
  {{- $_ := mergeOverwrite $affinity (dict "podAffinity" (dict "requiredDuringSchedulingIgnoredDuringExecution" $terms)) -}}
  {{- $_ = merge $labels $mark -}}
{{- end -}}
metadata:
  labels:
    {{- $selector := include "kubereduce.selectorLabels" .root | fromYaml }}
    {{- include "kubereduce.textMap" (list $values.commonLabels $values.podLabels $role.podLabels $selector $labels) | nindent 4 }}
  {{- with include "kubereduce.textMap" (list $values.podAnnotations $role.podAnnotations) }}
  annotations:
    {{- . | nindent 4 }}
  {{- end }}
spec:
  {{- .spec | nindent 2 }}
  serviceAccountName: {{ include "kubereduce.serviceAccountName" (list .root .role) | quote }}
  enableServiceLinks: false
  {{- $optional := pick $role "priorityClassName" "tolerations" "topologySpreadConstraints" "initContainers" }}
  {{- $_ := set $optional "nodeSelector" (include "kubereduce.textMap" (list $role.nodeSelector) | fromYaml) }}
  {{- $_ = set $optional "affinity" $affinity }}
  {{- $_ = set $optional "imagePullSecrets" $values.imagePullSecrets }}
  {{- $_ = set $optional "securityContext" $values.podSecurityContext }}
  {{- range $field, $value := $optional }}
  {{- if $value }}{{ dict $field $value | toYaml | nindent 2 }}{{ end }}
  {{- end }}
  containers:
    - name: {{ .component }}
      {{- .container | nindent 6 }}
      imagePullPolicy: {{ $values.image.pullPolicy }}
      {{- range $field, $value := dict "securityContext" $values.securityContext "resources" $role.resources "envFrom" $values.envFrom }}
      {{- if $value }}{{ dict $field $value | toYaml | nindent 6 }}{{ end }}
      {{- end }}
      {{- $userEnv := include "kubereduce.env" (list .root (include "kubereduce.userEnv" .root | fromJson)) }}
      {{- with print $userEnv "\n" (.env | default "") | trim }}
      env:
        {{- . | nindent 8 }}
      {{- end }}
      volumeMounts:
        - {name: scratch, mountPath: /tmp}
        {{- if $claim }}
        - {name: data, mountPath: {{ quote $values.persistence.mountPath }}}
        {{- end }}
        {{- with .mounts }}{{ . | nindent 8 }}{{ end }}
        {{- with $values.volumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- if $claim }}
      workingDir: {{ quote $values.persistence.mountPath }}
      {{- end }}
  volumes:
    - {name: scratch, emptyDir: {}}
    {{- if $claim }}
    - {name: data, persistentVolumeClaim: {claimName: {{ quote $claim }}}}
    {{- end }}
    {{- with .volumes }}{{ . | nindent 4 }}{{ end }}
    {{- with $values.volumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}

{{/* The coordinator's Job. Takes a dict: root, component, settings (see _settings.tpl) and args. */}}
{{- define "kubereduce.jobSpec" -}}
{{- $values := .root.Values -}}
backoffLimit: {{ int $values.backoffLimit }}
{{- with int64 $values.activeDeadlineSeconds }}
activeDeadlineSeconds: {{ . }}
{{- end }}
podFailurePolicy:
  rules:
    # An evicted or deleted coordinator is replaced at no cost, and carries on.
    - action: Ignore
      onPodConditions: [{type: DisruptionTarget, status: "True"}]
    - action: Ignore
      onExitCodes: {containerName: {{ .component }}, operator: In, values: [143]}
    # A failed job and wrong settings would only fail again. An outage exits with 75.
    - action: FailJob
      onExitCodes: {containerName: {{ .component }}, operator: In, values: [1, 2]}
template:
  {{- include "kubereduce.pod" (dict "root" .root "role" "coordinator" "component" .component
      "spec" "restartPolicy: Never\nautomountServiceAccountToken: true"
      "container" (include "kubereduce.coordinator.container" .)
      "env" (include "kubereduce.coordinator.env" .)
      "mounts" "- {name: settings, mountPath: /etc/kubereduce, readOnly: true}"
      "volumes" (include "kubereduce.coordinator.volume" .root)) | nindent 2 }}
{{- end }}

{{- define "kubereduce.coordinator.container" -}}
image: {{ include "kubereduce.image" .root | quote }}
command: [/usr/local/bin/coordinator, run]
{{- with .args }}
args:
  {{- range . }}
  - {{ include "kubereduce.literal" . }}
  {{- end }}
{{- end }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{- define "kubereduce.coordinator.env" -}}
- name: MR_RUNNER
  value: kubernetes
- name: MR_POD_TEMPLATE
  value: /etc/kubereduce/pod-template.yaml
- name: MR_OWN_JOB
  valueFrom:
    fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}
{{- include "kubereduce.env" (list .root .settings) }}
{{- end }}

{{/* A ConfigMap's keys cannot hold every file name, but the paths of its items can. */}}
{{- define "kubereduce.coordinator.volume" -}}
{{- $files := dict -}}
{{- include "kubereduce.flatten" (list $files "" .Values.files) -}}
- name: settings
  configMap:
    name: {{ include "kubereduce.fullname" . }}
    items:
      - {key: pod-template.yaml, path: pod-template.yaml}
      {{- range $name, $_ := $files }}
      - {key: file-{{ sha256sum $name | trunc 12 }}, path: {{ print "files/" $name | quote }}, mode: 493}
      {{- end }}
{{- end }}

{{/* The Job that the values describe. */}}
{{- define "kubereduce.run" -}}
{{- include "kubereduce.check" . -}}
{{- $settings := include "kubereduce.settings" . | fromJson -}}
{{ include "kubereduce.jobSpec" (dict "root" . "component" "coordinator" "settings" $settings "args" .Values.args) }}
{{- end }}
