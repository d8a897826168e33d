{{- if .Values.toolbox.enabled }}
{{- $stores := pick (include "kubereduce.settings" . | fromJson).plain "MR_FS" "MR_BUCKETS" }}
# A StatefulSet, so that the pod's name is known and stays the same.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "kubereduce.fullname" . }}-toolbox
  {{- include "kubereduce.metadata" (list . dict) | nindent 2 }}
spec:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "kubereduce.selectorLabels" . | nindent 6 }}
      app.kubernetes.io/component: toolbox
  template:
    {{- include "kubereduce.pod" (dict "root" . "role" "coordinator" "component" "toolbox"
        "spec" "automountServiceAccountToken: false\nterminationGracePeriodSeconds: 1"
        "container" (printf "image: %q\ncommand: [sleep, infinity]" (include "kubereduce.image" .))
        "env" (include "kubereduce.env" (list . (dict "plain" $stores)))) | nindent 4 }}
{{- end }}
