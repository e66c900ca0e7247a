apiVersion: apps/v1
kind: Deployment
metadata:
  name: stepwell-model
  labels: { stepwell/stage: activities }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: stepwell, app.kubernetes.io/component: model }
  template:
    metadata:
      labels: { app.kubernetes.io/name: stepwell, app.kubernetes.io/component: model }
    spec:
      containers:
        - name: stepwell
          args: [worker, --role=model, --monitor-host=0.0.0.0, --monitor-port=9464]
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            # With room for two child processes that read files, at 512 MiB each.
            limits: { memory: 2Gi }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: stepwell-model
  labels: { stepwell/stage: activities }
spec:
  scaleTargetRef: { name: stepwell-model }
  # Never 0: the backlog leaves out work that is running.
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: temporal
      metadata:
        endpoint: set-by-kustomization
        namespace: set-by-kustomization
        taskQueue: stepwell-model
        queueTypes: activity
        targetQueueSize: "50"
