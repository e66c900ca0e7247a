apiVersion: apps/v1
kind: Deployment
metadata:
  name: stepwell-knowledge
  labels: { stepwell/stage: activities }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: stepwell, app.kubernetes.io/component: knowledge }
  template:
    metadata:
      labels: { app.kubernetes.io/name: stepwell, app.kubernetes.io/component: knowledge }
    spec:
      containers:
        - name: stepwell
          args: [worker, --role=knowledge, --monitor-host=0.0.0.0, --monitor-port=9464]
          resources:
            requests: { cpu: 100m, memory: 512Mi }
            limits: { memory: 1Gi }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: stepwell-knowledge
  labels: { stepwell/stage: activities }
spec:
  scaleTargetRef: { name: stepwell-knowledge }
  # Never 0: the backlog leaves out work that is running.
  minReplicaCount: 1
  maxReplicaCount: 4
  triggers:
    - type: temporal
      metadata:
        endpoint: set-by-kustomization
        namespace: set-by-kustomization
        taskQueue: stepwell-knowledge
        queueTypes: activity
        targetQueueSize: "50"
