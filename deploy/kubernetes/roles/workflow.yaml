apiVersion: apps/v1
kind: Deployment
metadata:
  name: stepwell-workflow
  labels: { stepwell/stage: workflow }
spec:
  # An old worker fails the tasks of a newer engine, which slows instances down. So all the new pods start at once.
  strategy:
    rollingUpdate: { maxSurge: 100%, maxUnavailable: 0 }
  selector:
    matchLabels: { app.kubernetes.io/name: stepwell, app.kubernetes.io/component: workflow }
  template:
    metadata:
      labels: { app.kubernetes.io/name: stepwell, app.kubernetes.io/component: workflow }
    spec:
      containers:
        - name: stepwell
          args: [worker, --role=workflow, --monitor-host=0.0.0.0, --monitor-port=9464]
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { memory: 2Gi }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: stepwell-workflow
  labels: { stepwell/stage: workflow }
spec:
  scaleTargetRef: { name: stepwell-workflow }
  # Never 0: the backlog leaves out work that is running.
  minReplicaCount: 2
  maxReplicaCount: 10
  triggers:
    - type: temporal
      metadata:
        endpoint: set-by-kustomization
        namespace: set-by-kustomization
        taskQueue: stepwell
        queueTypes: workflow
        targetQueueSize: "20"
