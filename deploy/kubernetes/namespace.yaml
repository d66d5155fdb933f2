apiVersion: v1
kind: Namespace
metadata:
  name: qspr
  labels: {pod-security.kubernetes.io/enforce: restricted}
