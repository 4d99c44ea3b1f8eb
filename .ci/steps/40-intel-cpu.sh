#!/usr/bin/env bash
# The bundled SPIR-V is right under a compiler that we did not write: Intel's OpenCL CPU runtime.
# SUITE chooses another suite than `quick`.
set -euo pipefail
source .ci/lib.sh

version=2026.2.1
runtime=$OPCONFORM_CI_CACHE/intel-opencl-rt-$version
if [ ! -d "$runtime" ]; then
    python3 -m pip install -q --no-deps --ignore-installed --prefix "$runtime.part" \
        "intel-opencl-rt==$version" "intel-cmplr-lib-rt==$version" tbb==2023.2.0
    mv "$runtime.part" "$runtime"
fi
export OPCONFORM_OPENCL=$runtime/lib/libintelocl.so

cargo test -q --locked --workspace --test host -- --ignored
cargo build -q --locked --workspace
XDG_CACHE_HOME=$runtime/cache target/debug/opconform -b intel-cpu --suite "${SUITE:-quick}"
