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
    "${opconform[@]}" --suite quick --shrink 0 --threads 2 --baseline "$baseline" "$@" || status=$?
}

gate ggml-cpu --ggml "$cpu" -b CPU "$@"

# The shaders that are compiled depend on the driver's vector width, so it is fixed. The types
# iq1_* to iq3_* are left out: LLVM takes minutes over each shader that holds a codebook.
export GGML_VK_VISIBLE_DEVICES=0 LP_NATIVE_VECTOR_WIDTH=256
VK_ICD_FILENAMES=/usr/share/vulkan/icd.d/lvp_icd.$(uname -m).json gate ggml-vulkan \
    --ggml "$vulkan" -b Vulkan0 -p '^([^i]|i[^q]|iq4)*$' "$@"
exit "$status"
