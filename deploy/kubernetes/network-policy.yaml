# Only the cluster's own pods reach the scheduler and the workers.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: qspr-members-only
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: qspr}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: qspr}
