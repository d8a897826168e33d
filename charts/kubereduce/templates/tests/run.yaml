{{- $base := .Values.persistence.mountPath | print "file://" }}
{{- if not (include "kubereduce.claim" .) }}{{ $base = include "kubereduce.bucketOf" (list . .Values.output) }}{{ end }}
{{- $settings := dict
    "MR_JOB" "delaycount"
    "MR_CONF" `{"workType":"departure"}`
    "MR_IMAGE" (include "kubereduce.image" .)
    "MR_INPUT" "file:///usr/share/kubereduce/examples/flights.csv"
    "MR_OUTPUT" (.Values.testOutput | default (printf "%s/helm-test/%s" $base .Release.Name))
    "MR_BUCKETS" (join "\n" .Values.buckets)
    "MR_OVERWRITE" "true"
    "MR_REQUIRE" `counter("Reduce output records") > 0`
    "MR_START_TIMEOUT" "4m" }}
# Runs the airline example with the release's accounts, task pods and storage.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "kubereduce.fullname" . }}-test
  {{- include "kubereduce.metadata" (list . (dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded")) | nindent 2 }}
spec:
  # Helm does not uninstall hooks, so a failed test goes by itself.
  ttlSecondsAfterFinished: 600
  {{- include "kubereduce.jobSpec" (dict "root" . "component" "test" "settings" (dict "plain" $settings)) | nindent 2 }}
