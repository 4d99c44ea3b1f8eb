#!/usr/bin/env bash
# Builds the plug-in, and prints a folder that holds it beside ggml 0.25.3 and test-backend-ops.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=.ci/lib.sh
source "$here/../../.ci/lib.sh"

ggml=$("$here/../../scripts/build-ggml-cpu.sh")
headers=$OPCONFORM_CI_CACHE/llama.cpp/ggml
folder=$OPCONFORM_CI_CACHE/catch-rate
mkdir -p "$folder/objects"
ln -sf "$ggml"/* "$folder"

objects=()
for source in "$here"/plugin/*.cpp; do
    # Named by content, since a fresh checkout has new times on all files.
    object=$folder/objects/$(cat "$source" "$here"/plugin/*.h | sha256sum | cut -c1-16).o
    [ -f "$object" ] || c++ -std=c++17 -O1 -fPIC -Wall -Wextra -Werror \
        -isystem "$headers/include" -isystem "$headers/src" -c "$source" -o "$object"
    objects+=("$object")
done
c++ -shared "${objects[@]}" -L"$ggml" -lggml-cpu -lggml-base -Wl,-rpath,"$ggml" \
    -o "$folder/libggml-planted.so"
echo "$folder"
