# The engine on Kubernetes with KEDA 2.18 or later. Temporal, PostgreSQL and S3 are yours.
# Apply it with rollout.sh, which goes by the label stepwell/stage. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: stepwell

resources:
  - namespace.yaml
  - check.yaml
  - server.yaml
  - roles/workflow.yaml
  - roles/model.yaml
  - roles/tool.yaml
  - roles/knowledge.yaml
  - roles/compression.yaml
  - roles/storage.yaml

# Set these two.
images:
  - { name: stepwell-project, newName: example.com/stepwell-project, newTag: "1" }

configMapGenerator:
  - name: stepwell
    literals:
      - TEMPORAL_ADDRESS=temporal-frontend.temporal.svc.cluster.local:7233
      - TEMPORAL_NAMESPACE=stepwell
      - S3_ENDPOINT=https://s3.example.com
      - S3_BUCKET=stepwell
      - STEPWELL_URL=http://stepwell-server:7280

# For Temporal Cloud, or any server that wants credentials, list one: temporal-api-key or temporal-mtls.
components: []

patches:
  - { path: pod.yaml, target: { kind: Deployment|Job } }
  - { path: long-running.yaml, target: { kind: Deployment } }

replacements:
  - source: { kind: ConfigMap, name: stepwell, fieldPath: data.TEMPORAL_ADDRESS }
    targets:
      - { select: { kind: ScaledObject }, fieldPaths: [spec.triggers.0.metadata.endpoint] }
  - source: { kind: ConfigMap, name: stepwell, fieldPath: data.TEMPORAL_NAMESPACE }
    targets:
      - { select: { kind: ScaledObject }, fieldPaths: [spec.triggers.0.metadata.namespace] }
