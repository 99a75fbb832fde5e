#!/usr/bin/env bash
# Uploads a file, runs a job and prints its effects as CSV. Needs curl and jq.
set -euo pipefail
cd "$(dirname "$0")"

url=${CAUSAL_BOUNDS_URL:-http://127.0.0.1:8080}
api() {
  local reply
  reply=$(curl -sS --fail-with-body ${CAUSAL_BOUNDS_KEY:+--oauth2-bearer "$CAUSAL_BOUNDS_KEY"} "$@") ||
    { echo "$reply" >&2 && return 1; }
  echo "$reply"
}

dataset=$(api "$url/v1/datasets" --data-binary @fertiliser.csv | jq -r .id)
job=$(jq --arg id "$dataset" '.dataset = $id' fertiliser.json |
  api "$url/v1/jobs" -H 'Content-Type: application/json' --data-binary @- | jq -r .id)
# The stream of events ends when the job does.
api "$url/v1/jobs/$job/events" >/dev/null
api "$url/v1/jobs/$job/result.csv"
