#!/usr/bin/env bash
# Checks that the golden vectors are fresh, and the formats against ggml's own row functions.
set -euo pipefail
source .ci/lib.sh

python3 -m pip install -q numpy gguf==0.19.0
python3 -m golden --check

apt_install cmake ninja-build g++
OPCONFORM_GGML=$(scripts/build-ggml-cpu.sh)
export OPCONFORM_GGML
cargo test --locked --workspace --test formats -- --ignored
