#!/bin/sh
# Writes .env with new random secrets. It never replaces one, since the volumes keep the passwords that they began with.
set -eu
cd "$(dirname "$0")"
if [ -e .env ]; then
  echo "$PWD/.env exists, and was left as it is." >&2
  exit 1
fi
umask 077
for name in POSTGRES_PASSWORD STEPWELL_DATABASE_PASSWORD TEMPORAL_DATABASE_PASSWORD S3_SECRET_KEY \
  STEPWELL_API_KEY STEPWELL_SIGNING_KEY; do
  echo "$name=$(od -An -v -N20 -tx1 /dev/urandom | tr -d ' \n')"
done >.env
echo "wrote $PWD/.env"
