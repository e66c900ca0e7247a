apiVersion: apps/v1
kind: Deployment
metadata:
  name: stepwell-server
  labels: { stepwell/stage: activities }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: stepwell, app.kubernetes.io/component: server }
  template:
    metadata:
      labels: { app.kubernetes.io/name: stepwell, app.kubernetes.io/component: server }
    spec:
      containers:
        - name: stepwell
          args: [serve, --host=0.0.0.0, --port=7280, --monitor-host=0.0.0.0, --monitor-port=9464]
          ports:
            - { name: http, containerPort: 7280 }
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            # With room for two child processes that read files, at 512 MiB each.
            limits: { memory: 2Gi }
          # Requests still arrive for a moment after a pod has been told to go.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
---
apiVersion: v1
kind: Service
metadata:
  name: stepwell-server
  labels: { stepwell/stage: activities }
spec:
  selector: { app.kubernetes.io/name: stepwell, app.kubernetes.io/component: server }
  ports:
    - { name: http, port: 7280, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stepwell-server
  labels: { stepwell/stage: activities }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: stepwell, app.kubernetes.io/component: server }
