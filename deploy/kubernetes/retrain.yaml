apiVersion: batch/v1
kind: CronJob
metadata:
  name: qspr-retrain
spec:
  schedule: "0 2 * * 0"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3
      podFailurePolicy:
        rules:
          # Status 2 says that the request is unusable, which a retry will not change.
          - action: FailJob
            onExitCodes: {operator: In, values: [2]}
      template:
        metadata:
          labels: {app.kubernetes.io/name: qspr, app.kubernetes.io/component: retrain}
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            fsGroup: 10001
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: retrain
              image: qsprcore:0.1.0
              command:
                - qspr
                - --json-logs
                - run
                - retrain
                - --set=data=s3://my-bucket/melting-points.csv
                - --set=target=tm_K
                - --set=unit=K
                - --cluster=kubernetes
                - --out=s3://my-bucket/runs/$(JOB_NAME)
              env:
                - {name: QSPR_MODELS, value: "s3://my-bucket/models"}
                # The same for each retry of one job, which therefore resumes.
                - name: JOB_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.labels['batch.kubernetes.io/job-name']
              envFrom:
                - secretRef: {name: qspr-store}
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
