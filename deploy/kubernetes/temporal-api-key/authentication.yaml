apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: temporal
spec:
  secretTargetRef:
    - { parameter: apiKey, name: temporal, key: apiKey }
