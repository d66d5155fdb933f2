# Off until scaled: kubectl -n qspr scale deployment/qspr-gpu-worker --replicas 1
apiVersion: apps/v1
kind: Deployment
metadata:
  name: qspr-gpu-worker
spec:
  replicas: 0
  selector:
    matchLabels: {app.kubernetes.io/name: qspr, app.kubernetes.io/component: gpu-worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: qspr, app.kubernetes.io/component: gpu-worker}
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gpu-worker
          image: qsprcore:0.1.0-gpu
          command: [qspr, cluster, worker, "tls://qspr-scheduler:8786", --gpus, "1"]
          envFrom:
            - secretRef: {name: qspr-store}
          resources:
            limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: 1}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /etc/qspr/tls, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: tls, secret: {secretName: qspr-tls, defaultMode: 0440}}
        - {name: scratch, emptyDir: {}}
