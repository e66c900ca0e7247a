# The pods and KEDA sign in to Temporal with the client certificate in the TLS Secret `temporal`.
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
            volumes:
              - { name: temporal, secret: { secretName: temporal } }
            containers:
              - name: stepwell
                env:
                  - { name: TEMPORAL_TLS_CLIENT_CERT_PATH, value: /etc/temporal/tls.crt }
                  - { name: TEMPORAL_TLS_CLIENT_KEY_PATH, value: /etc/temporal/tls.key }
                volumeMounts:
                  - { name: temporal, mountPath: /etc/temporal, readOnly: true }
