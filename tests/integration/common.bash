# shellcheck shell=bash
# Sourced by each integration test, which runs in the repository's root. It gets a folder, $work, with a home in it.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CUBIT_HOME=$work/home

expect_same() { # the promise, what came out, what should have
  if [ -z "$3" ] || [ "$2" != "$3" ]; then
    echo "FAILED: $1" >&2
    diff <(echo "$2") <(echo "$3") >&2
    exit 1
  fi
  echo "  ok: $1"
}
