# Rendered from the chart by: go test ./internal/e2e/chart -update
apiVersion: v1
kind: ConfigMap
metadata:
  name: kubereduce
  labels:
    app.kubernetes.io/name: kubereduce
    app.kubernetes.io/instance: "kubereduce"
data:
  # Task pods start from this. While the image is empty they run the coordinator's.
  pod-template.yaml: |
    metadata:
      labels:
        app.kubernetes.io/component: task
        app.kubernetes.io/instance: kubereduce
        app.kubernetes.io/name: kubereduce
        kubereduce.io/claim: kubereduce
      annotations:
        config.alpha.linkerd.io/proxy-enable-native-sidecar: "true"
        sidecar.istio.io/nativeSidecar: "true"
    spec:
      automountServiceAccountToken: false
      serviceAccountName: "kubereduce-tasks"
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
        - name: task
          image: ""
          imagePullPolicy: IfNotPresent
          envFrom:
          - secretRef:
              name: s3
              optional: true
          resources:
            limits:
              ephemeral-storage: 20Gi
              memory: 1Gi
            requests:
              cpu: 500m
              ephemeral-storage: 1Gi
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            - {name: data, mountPath: "/data"}
          workingDir: "/data"
      volumes:
        - {name: scratch, emptyDir: {}}
        - {name: data, persistentVolumeClaim: {claimName: "kubereduce"}}
