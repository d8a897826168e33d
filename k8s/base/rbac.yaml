# Rendered from the chart by: go test ./internal/e2e/chart -update
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kubereduce
  labels:
    app.kubernetes.io/name: kubereduce
    app.kubernetes.io/instance: "kubereduce"
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, get, list, watch, delete]
  # A pod is deleted when it is stuck, a backup has overtaken it, or a sidecar outlives its task.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, delete]
  # Only events tell of a quota, a Pod Security refusal or a volume that does not mount.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kubereduce
  labels:
    app.kubernetes.io/name: kubereduce
    app.kubernetes.io/instance: "kubereduce"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kubereduce
subjects:
  - kind: ServiceAccount
    name: "kubereduce-coordinator"
