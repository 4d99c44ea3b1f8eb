#!/usr/bin/env bash
# Plants a handful of faults, so that the catch-rate benchmark keeps working.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh

apt_install g++ cmake ninja-build
if [ -z "${OPCONFORM:-}" ]; then
    cargo build -q --locked --workspace
    OPCONFORM=${CARGO_TARGET_DIR:-target}/debug/opconform
fi
results=$(mktemp)
trap 'rm "$results"' EXIT

faults='add-row-pitch|cpy-f16-truncates|sum-is-not-stored|relu-whole-vectors|mul-permuted-b'
benchmarks/catch-rate/run.py "$results" --opconform "$OPCONFORM" --faults "^($faults)\$"
# opconform catches all five, and test-backend-ops three.
[ "$(cut -f4 "$results" | grep -c seed=)" -eq 5 ]
[ "$(cut -f6 "$results" | grep -c '(')" -eq 3 ]
