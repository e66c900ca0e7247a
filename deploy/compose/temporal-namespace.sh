#!/bin/sh
# Makes TEMPORAL_NAMESPACE with the engine's search attributes. It runs at each start, and keeps what is there.
set -eu

prepare() {
  temporal operator namespace describe --namespace "$TEMPORAL_NAMESPACE" >/dev/null 2>&1 ||
    temporal operator namespace create --namespace "$TEMPORAL_NAMESPACE" --retention 720h || return
  temporal operator search-attribute create --namespace "$TEMPORAL_NAMESPACE" \
    --name StepwellProcess --type Keyword --name StepwellStatus --type Keyword --name StepwellNode --type KeywordList \
    --name StepwellKey --type Keyword --name StepwellTitle --type Keyword ||
    return
  temporal workflow count --namespace "$TEMPORAL_NAMESPACE" --query "StepwellStatus = 'running'"
}

# The server opens its port before it is ready, and takes some seconds to notice a new namespace.
tries=1
until prepare; do
  [ "$tries" -lt 120 ] || exit 1
  tries=$((tries + 1))
  sleep 1
done
