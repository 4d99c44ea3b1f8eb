#!/usr/bin/env bash
# Installs one of conda-forge's builds of ggml under $OPCONFORM_CI_CACHE, and prints the folder that
# holds its libraries. Needs micromamba.
#
#   scripts/fetch-ggml.sh 0.12     CPU and Vulkan, from llama.cpp 9222
#   scripts/fetch-ggml.sh 0.9.5    CPU, from whisper.cpp 1.8.3
set -euo pipefail
# shellcheck source=.ci/lib.sh
source "$(dirname "$0")/../.ci/lib.sh"

case ${1:-} in
    0.12) package='llama.cpp=9222=cpu_mkl_h261e0c4_0' ;;
    0.9.5) package='whisper.cpp=1.8.3=h3a36dbb_1' ;;
    *) echo "usage: $0 0.12|0.9.5" >&2; exit 2 ;;
esac
prefix=$OPCONFORM_CI_CACHE/ggml-$1

# Their dependencies (MKL, SDL) are large, and the CPU and Vulkan backends use none of them.
conda_install "$prefix" lib/libggml-base.so --no-deps "$package"
echo "$prefix/lib"
