#!/usr/bin/env bash
# Gives our output to the programs that users read it with (Chromium, SQLite, a JUnit parser and
# llama.cpp's create_ops_docs.py), and imports the real output of test-backend-ops.
set -euo pipefail
source .ci/lib.sh

apt_install chromium cmake ninja-build g++
venv=$OPCONFORM_CI_CACHE/result-readers
[ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
"$venv/bin/pip" install -q --disable-pip-version-check playwright==1.66.1 junitparser markdown-it-py

PEER_BIN=$(scripts/build-ggml-cpu.sh) LLAMA_CPP=$OPCONFORM_CI_CACHE/llama.cpp PATH=$venv/bin:$PATH \
    cargo test --locked --workspace --test cli -- --ignored --nocapture outside::
