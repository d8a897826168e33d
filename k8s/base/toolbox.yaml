# Rendered from the chart by: go test ./internal/e2e/chart -update
# A StatefulSet, so that the pod's name is known and stays the same.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kubereduce-toolbox
  labels:
    app.kubernetes.io/name: kubereduce
    app.kubernetes.io/instance: "kubereduce"
spec:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: kubereduce
      app.kubernetes.io/instance: "kubereduce"
      app.kubernetes.io/component: toolbox
  template:
    metadata:
      labels:
        app.kubernetes.io/component: toolbox
        app.kubernetes.io/instance: kubereduce
        app.kubernetes.io/name: kubereduce
        kubereduce.io/claim: kubereduce
      annotations:
        config.alpha.linkerd.io/proxy-enable-native-sidecar: "true"
        sidecar.istio.io/nativeSidecar: "true"
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 1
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
        - name: toolbox
          image: "kubereduce:dev"
          command: [sleep, infinity]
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
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            - {name: data, mountPath: "/data"}
          workingDir: "/data"
      volumes:
        - {name: scratch, emptyDir: {}}
        - {name: data, persistentVolumeClaim: {claimName: "kubereduce"}}
