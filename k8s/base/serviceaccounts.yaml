# Rendered from the chart by: go test ./internal/e2e/chart -update
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "kubereduce-coordinator"
  labels:
    app.kubernetes.io/name: kubereduce
    app.kubernetes.io/instance: "kubereduce"
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "kubereduce-tasks"
  labels:
    app.kubernetes.io/name: kubereduce
    app.kubernetes.io/instance: "kubereduce"
automountServiceAccountToken: false
