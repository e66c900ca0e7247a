# The pods and KEDA sign in to Temporal with `apiKey` from the Secret `temporal`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - authentication.yaml

patches:
  - target: { kind: ScaledObject }
    patch: |
      - { op: add, path: /spec/triggers/0/authenticationRef, value: { name: temporal } }
  - target: { kind: Deployment|Job }
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: any }
      spec:
        template:
          spec:
            containers:
              - name: stepwell
                env:
                  - name: TEMPORAL_API_KEY
                    valueFrom: { secretKeyRef: { name: temporal, key: apiKey } }
