#!/usr/bin/env bash
# Every committed SPIR-V module is valid, and is what its source compiles to.
set -euo pipefail
source .ci/lib.sh

apt_install clang-15 llvm-15 llvm-spirv-15 spirv-tools python3
scripts/build-kernels.sh --check
