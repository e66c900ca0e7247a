apiVersion: apps/v1
kind: Deployment
metadata:
  name: stepwell-storage
  labels: { stepwell/stage: activities }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: stepwell, app.kubernetes.io/component: storage }
  template:
    metadata:
      labels: { app.kubernetes.io/name: stepwell, app.kubernetes.io/component: storage }
    spec:
      containers:
        - name: stepwell
          args: [worker, --role=storage, --monitor-host=0.0.0.0, --monitor-port=9464]
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 1Gi }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: stepwell-storage
  labels: { stepwell/stage: activities }
spec:
  scaleTargetRef: { name: stepwell-storage }
  # Never 0: the backlog leaves out work that is running.
  minReplicaCount: 2
  maxReplicaCount: 6
  triggers:
    - type: temporal
      metadata:
        endpoint: set-by-kustomization
        namespace: set-by-kustomization
        taskQueue: stepwell-storage
        queueTypes: activity
        targetQueueSize: "50"
