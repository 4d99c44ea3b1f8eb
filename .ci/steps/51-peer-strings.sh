#!/usr/bin/env bash
# Checks that the case strings in llama.cpp's own support tables translate.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh

apt_install cmake ninja-build g++
scripts/build-ggml-cpu.sh >/dev/null # which unpacks the source

OPCONFORM_PEER_TABLES=$OPCONFORM_CI_CACHE/llama.cpp/docs/ops \
    cargo test -q --locked --workspace --test cli -- --ignored peer::
