# Rendered from the chart by: go test ./internal/e2e/chart -update
apiVersion: batch/v1
kind: CronJob
metadata:
  name: kubereduce
  labels:
    app.kubernetes.io/name: kubereduce
    app.kubernetes.io/instance: "kubereduce"
spec:
  schedule: "30 2 * * *"
  timeZone: "Etc/UTC"
  suspend: false
  concurrencyPolicy: "Forbid"
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 3
  jobTemplate:
    metadata:
      labels:
        app.kubernetes.io/instance: kubereduce
        app.kubernetes.io/name: kubereduce
        app.kubernetes.io/component: coordinator
    spec:
      backoffLimit: 6
      activeDeadlineSeconds: 86400
      podFailurePolicy:
        rules:
          # An evicted or deleted coordinator is replaced at no cost, and carries on.
          - action: Ignore
            onPodConditions: [{type: DisruptionTarget, status: "True"}]
          - action: Ignore
            onExitCodes: {containerName: coordinator, operator: In, values: [143]}
          # A failed job and wrong settings would only fail again. An outage exits with 75.
          - action: FailJob
            onExitCodes: {containerName: coordinator, operator: In, values: [1, 2]}
      template:
        metadata:
          labels:
            app.kubernetes.io/component: coordinator
            app.kubernetes.io/instance: kubereduce
            app.kubernetes.io/name: kubereduce
            kubereduce.io/claim: kubereduce
          annotations:
            config.alpha.linkerd.io/proxy-enable-native-sidecar: "true"
            sidecar.istio.io/nativeSidecar: "true"
        spec:
          restartPolicy: Never
          automountServiceAccountToken: true
          serviceAccountName: "kubereduce-coordinator"
          enableServiceLinks: false
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - labelSelector:
                  matchLabels:
                    kubereduce.io/claim: kubereduce
                topologyKey: kubernetes.io/hostname
          securityContext:
            fsGroup: 65532
            fsGroupChangePolicy: OnRootMismatch
            runAsGroup: 65532
            runAsNonRoot: true
            runAsUser: 65532
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: coordinator
              image: "kubereduce:dev"
              command: [/usr/local/bin/coordinator, run]
              terminationMessagePolicy: FallbackToLogsOnError
              imagePullPolicy: IfNotPresent
              envFrom:
              - secretRef:
                  name: s3
                  optional: true
              resources:
                limits:
                  ephemeral-storage: 2Gi
                  memory: 1Gi
                requests:
                  cpu: 100m
                  ephemeral-storage: 64Mi
                  memory: 128Mi
              securityContext:
                allowPrivilegeEscalation: false
                capabilities:
                  drop:
                  - ALL
                readOnlyRootFilesystem: true
              env:
                - name: MR_RUNNER
                  value: kubernetes
                - name: MR_POD_TEMPLATE
                  value: /etc/kubereduce/pod-template.yaml
                - name: MR_OWN_JOB
                  valueFrom:
                    fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}
                - name: MR_CONF
                  value: "{\"workType\":\"departure\"}"
                - name: MR_INPUT
                  value: "file:///usr/share/kubereduce/examples/flights.csv"
                - name: MR_JOB
                  value: "delaycount"
                - name: MR_OUTPUT
                  value: "output/$${RUN}"
                - name: MR_PREVIEW
                  value: "5"
              volumeMounts:
                - {name: scratch, mountPath: /tmp}
                - {name: data, mountPath: "/data"}
                - {name: settings, mountPath: /etc/kubereduce, readOnly: true}
              workingDir: "/data"
          volumes:
            - {name: scratch, emptyDir: {}}
            - {name: data, persistentVolumeClaim: {claimName: "kubereduce"}}
            - name: settings
              configMap:
                name: kubereduce
                items:
                  - {key: pod-template.yaml, path: pod-template.yaml}
