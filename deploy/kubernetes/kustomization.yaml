# In this folder:
#   qspr cluster certs tls
#   cp store.env.example store.env     and fill it in
#   kubectl apply -k .
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: qspr
resources:
  - namespace.yaml
  - scheduler.yaml
  - workers.yaml
  - gpu-workers.yaml
  - network-policy.yaml
  - retrain.yaml
secretGenerator:
  - name: qspr-tls
    type: kubernetes.io/tls
    files: [tls/ca.crt, tls/tls.crt, tls/tls.key]
  - name: qspr-store
    envs: [store.env]
images:
  - {name: qsprcore, newName: registry.example.org/qsprcore}
