# A worker takes its number of slots from its CPU and memory limits.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: qspr-worker
spec:
  replicas: 4
  selector:
    matchLabels: {app.kubernetes.io/name: qspr, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: qspr, app.kubernetes.io/component: worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: qsprcore:0.1.0
          command: [qspr, cluster, worker, "tls://qspr-scheduler:8786"]
          envFrom:
            - secretRef: {name: qspr-store}
          resources:
            limits: {cpu: "4", memory: 8Gi}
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
