apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: temporal
spec:
  secretTargetRef:
    - { parameter: cert, name: temporal, key: tls.crt }
    - { parameter: key, name: temporal, key: tls.key }
