#!/usr/bin/env bash
# Tests the ggml backend on real builds, and gates their CPU and Vulkan backends.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh

apt_install cmake ninja-build g++ mesa-vulkan-drivers libvulkan1
cpu=$(scripts/build-ggml-cpu.sh)
vulkan=$(scripts/fetch-ggml.sh 0.12)
oldest=$(scripts/fetch-ggml.sh 0.9.5)

# The same packages as the plain tests, so that nothing is compiled again.
tests() { cargo test -q --locked --workspace "$@"; }

for libraries in "$oldest" "$vulkan"; do
    OPCONFORM_GGML=$libraries OPCONFORM_GGML_HEADER=$libraries/../include/ggml.h \
        tests --lib -- --ignored the_header_declares
done
export OPCONFORM_GGML=$cpu OPCONFORM_GGML_VULKAN=$vulkan GGML_VK_VISIBLE_DEVICES=0
export OPCONFORM_GGML_HEADER=$OPCONFORM_CI_CACHE/llama.cpp/ggml/include/ggml.h
tests --lib -- --ignored the_header_declares
tests --test ggml -- --ignored
tests --test cli -- --ignored ggml:: --skip sycl

MESA_SHADER_CACHE_DIR=$OPCONFORM_CI_CACHE scripts/gate-ggml.sh
