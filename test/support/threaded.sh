#!/usr/bin/env bash
# lit's `%threaded COMMAND...`: succeeds if the command does, with some loop run on threads.
set -euo pipefail

profile=$(mktemp)
trap 'rm -f "$profile"' EXIT
COMPASS_MODE=force OMP_NUM_THREADS=2 COMPASS_PROFILE=$profile "$@"
grep -Eq '"parallel_calls": *[1-9]' "$profile" || {
  echo "no loop of $1 ran on threads" >&2
  exit 1
}
