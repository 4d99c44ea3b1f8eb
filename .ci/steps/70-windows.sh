#!/usr/bin/env bash
# Checks that the product compiles for Windows. Nothing is linked or run. Needs micromamba.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh

target=x86_64-pc-windows-msvc
version=$(rustc --version | cut -d ' ' -f 2)
sysroot=$OPCONFORM_CI_CACHE/rust-std-$target-$version

# The standard library alone, which must be of the compiler's own version.
CONDA_OVERRIDE_WIN=10 conda_install "$sysroot" "lib/rustlib/$target" --no-deps \
    "rust-std-$target=$version"

# The release profile does not optimise procedural macros, so it is the quicker one to check.
RUSTFLAGS="--sysroot=$sysroot -D warnings" cargo check -q --locked --workspace --release \
    --target "$target" --target-dir "$OPCONFORM_CI_CACHE/windows-target"
