#!/usr/bin/env bash
# Makes the conformance reports in reports/, and the baselines in golden/baselines.
#
#   scripts/device-reports.sh write [GPU...]   bless the baselines and rewrite the reports
#   scripts/device-reports.sh check [GPU...]   gate on the baselines; fail if a report is stale
#   scripts/device-reports.sh hardware NAME [OPTION...]
#                                              test this machine's Intel GPU, for reports/NAME
#
# GPU is lnl, bmg, pvc or a770, and all four by default. Each gets one run in the emulator, which
# serves both its baseline and its report, and one dry run under Intel's driver, which compiles the
# kernels for it and runs none. The result files are left in target/results. DEVICE=gpu:1
# chooses another GPU for `hardware`.
set -euo pipefail
cd "$(dirname "$0")/.."

opconform=target/debug/opconform
results=target/results

usage() {
    sed -n '4,7s/^#//p' "scripts/$(basename "$0")" >&2
    exit 2
}

# emulated write|check GPU
emulated() {
    local action=$1 gpu=$2 suite=quick bless=() out=$results/$2
    # The profiles share their kernels, so one of them takes the long suite for all.
    [ "$gpu" != bmg ] || suite=standard
    [ "$action" != write ] || bless=(--bless) out=reports/$gpu

    echo "== $gpu"
    "$opconform" --device "emu:$gpu" --suite "$suite" --output jsonl \
        --baseline "golden/baselines/$gpu.baseline" "${bless[@]}" >"$results/$gpu-emulated.jsonl"
    # No kernel runs, so a dry run with no failure exits with 3.
    scripts/dry-run.sh "$gpu" "$opconform" --device gpu --suite quick --output jsonl \
        >"$results/$gpu-compiled.jsonl" || [ $? -eq 3 ]
    "$opconform" report "$results/$gpu"-{emulated,compiled}.jsonl --brief --out "$out"

    if [ "$action" = check ] && ! { diff -u "reports/$gpu/report.md" "$out/report.md" &&
        cmp "reports/$gpu/report.html" "$out/report.html"; }; then
        echo "reports/$gpu is stale; run scripts/device-reports.sh write $gpu" >&2
        exit 1
    fi
}

hardware() {
    local name=$1 code=0
    shift
    "$opconform" --device "${DEVICE:-gpu}" --results "$results/$name.jsonl" "$@" || code=$?
    # Failing cases, which give 1, are what a report is there to show.
    [ "$code" -le 1 ] || exit "$code"
    "$opconform" report "$results/$name.jsonl" --brief --out "reports/$name"
}

action=${1:-}
[[ $action = write || $action = check || ($action = hardware && $# -ge 2) ]] || usage
shift
cargo build --quiet --locked --workspace
mkdir -p "$results"
if [ "$action" = hardware ]; then
    hardware "$@"
else
    [ $# -gt 0 ] || set -- lnl bmg pvc a770
    for gpu in "$@"; do
        emulated "$action" "$gpu"
    done
fi
