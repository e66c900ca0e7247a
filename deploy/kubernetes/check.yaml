# Replays the namespace's open instances on the new image, and fails if any of them does not replay.
apiVersion: batch/v1
kind: Job
metadata:
  name: stepwell-check
  labels: { stepwell/stage: check }
spec:
  backoffLimit: 0
  # Also ends a Job whose image cannot be pulled. Raise it if you have very many open instances.
  activeDeadlineSeconds: 3600
  template:
    metadata:
      labels: { app.kubernetes.io/name: stepwell, app.kubernetes.io/component: check }
    spec:
      restartPolicy: Never
      containers:
        - name: stepwell
          args: [migrate, --check]
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { memory: 2Gi }
