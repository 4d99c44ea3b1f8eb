#!/usr/bin/env bash
# Runs the quick suite on ggml's CPU backend (0.25.3) and on its Vulkan backend (0.12, on Mesa's
# software driver), and gates each against its baseline of known faults in golden/baselines.
#
#   scripts/gate-ggml.sh [--bless]
#
# Needs what build-ggml-cpu.sh and fetch-ggml.sh need, and mesa-vulkan-drivers. Options are passed
# on to opconform. OPCONFORM names a binary to use in place of `cargo run`.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ -n "${OPCONFORM:-}" ]; then opconform=("$OPCONFORM"); else opconform=(cargo run -q --); fi
cpu=$(scripts/build-ggml-cpu.sh)
vulkan=$(scripts/fetch-ggml.sh 0.12)
status=0

gate() {
    local baseline=golden/baselines/$1.baseline
    shift
    "${opconform[@]}" --suite quick --shrink 0 --threads 2 --timeout 600 \
        --baseline "$baseline" "$@" || status=$?
}

gate ggml-cpu --ggml "$cpu" -b CPU "$@"

# A fixed vector width and one thread make the driver behave alike on every machine. Of the
# quantised types only q4_0 and q8_0 run: LLVM takes up to minutes over a shader for the others.
export GGML_VK_VISIBLE_DEVICES=0 LP_NATIVE_VECTOR_WIDTH=256 LP_NUM_THREADS=1
VK_ICD_FILENAMES=/usr/share/vulkan/icd.d/lvp_icd.$(uname -m).json gate ggml-vulkan \
    --ggml "$vulkan" -b Vulkan0 -p '^([^iqp]|i[^q]|q[^1-6]|q4_0|p[^4])*$' "$@"
exit "$status"
