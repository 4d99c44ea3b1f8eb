#!/usr/bin/env bash
# Runs the SPIR-V engine on what other compilers emit, and times it against Oclgrind.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh

# Debian 12 ships ocloc in intel-opencl-icd.
apt_install clang-15 llvm-15 llvm-spirv-15 intel-opencl-icd oclgrind
cargo test -q --locked --workspace --test engine -- --ignored
cargo build -q --locked --workspace --example oclgrind
target/debug/examples/oclgrind
