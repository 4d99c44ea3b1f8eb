#!/usr/bin/env bash
# Intel's real driver accepts every bundled kernel, and the calls that launch it, for each of the
# four GPUs, and no kernel spills. SUITE chooses another suite than `quick`.
set -euo pipefail
source .ci/lib.sh

apt_install patchelf spirv-tools
cargo build -q --locked --workspace
results=$(mktemp)
trap 'rm -f "$results"' EXIT

for gpu in lnl bmg pvc a770; do
    # Nothing runs, so the exit code is never 0. The results are the verdict.
    scripts/dry-run.sh $gpu target/debug/opconform -b gpu --suite "${SUITE:-quick}" \
        --output jsonl >"$results" || true
    python3 scripts/check-dry-run.py "$results" backend/level-zero/kernels
done
