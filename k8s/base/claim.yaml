# Rendered from the chart by: go test ./internal/e2e/chart -update
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: kubereduce
  labels:
    app.kubernetes.io/name: kubereduce
    app.kubernetes.io/instance: "kubereduce"
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: "10Gi"
