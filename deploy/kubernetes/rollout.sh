#!/bin/sh
# Installs or upgrades the engine in kubectl's current context, in the order that an upgrade needs.
# It stops at the first step that fails, and may be run again. See docs/deployment.md.
set -eu

folder=$(dirname "$0")
namespace=$(sed -n 's/^namespace: *//p' "$folder/kustomization.yaml")

kube() { kubectl --namespace "$namespace" "$@"; }
apply() { kube apply --kustomize "$folder" --selector "$1"; }

# Replaces the pods of one stage, and waits until the old ones have gone.
roll() {
  apply "stepwell/stage=$1"
  kube rollout status deployment --selector "stepwell/stage=$1"
  while :; do
    leaving=$(kube get pods --selector app.kubernetes.io/name=stepwell --output 'jsonpath={..deletionTimestamp}')
    [ -n "$leaving" ] || break
    sleep 2
  done
}

echo "== Checking that the new image replays the open instances"
# The ConfigMap has its content's hash in its name, so running pods keep theirs.
apply '!stepwell/stage'
# A Job cannot be changed, only made anew.
kube delete job stepwell-check --ignore-not-found --cascade=foreground
apply stepwell/stage=check
while :; do
  outcome=$(kube get job stepwell-check --output 'jsonpath={.status.conditions[?(@.status=="True")].type}')
  case "$outcome" in *Complete* | *Failed*) break ;; esac
  sleep 2
done
# A pod that never started has no log.
kube logs job/stepwell-check || true
case "$outcome" in *Failed*)
  echo "The check failed, and no worker or server was replaced. See: kubectl -n $namespace describe job stepwell-check" >&2
  exit 1
  ;;
esac

echo "== Replacing the activity workers and the server, which serve the old engine and the new"
roll activities

echo "== Replacing the workflow workers"
roll workflow

echo "== Storing the definitions, and counting the instances that are still on an older engine"
kube exec deployment/stepwell-server -- stepwell deploy
kube exec deployment/stepwell-server -- stepwell migrate
