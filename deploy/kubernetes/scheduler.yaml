apiVersion: apps/v1
kind: Deployment
metadata:
  name: qspr-scheduler
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: qspr, app.kubernetes.io/component: scheduler}
  template:
    metadata:
      labels: {app.kubernetes.io/name: qspr, app.kubernetes.io/component: scheduler}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: scheduler
          image: qsprcore:0.1.0
          command: [qspr, cluster, up, --workers, "0", --host, 0.0.0.0]
          ports:
            - {name: dask, containerPort: 8786}
          readinessProbe:
            tcpSocket: {port: dask}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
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
---
apiVersion: v1
kind: Service
metadata:
  name: qspr-scheduler
spec:
  selector: {app.kubernetes.io/name: qspr, app.kubernetes.io/component: scheduler}
  ports:
    - {name: dask, port: 8786, targetPort: dask}
