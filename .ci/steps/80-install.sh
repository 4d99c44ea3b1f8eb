#!/usr/bin/env bash
# Installs HEAD from a package and with `cargo install --git`, and runs the main job with each
# binary in an empty folder.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Both builds share their dependencies. Cargo builds the workspace's own crates once for each.
export CARGO_TARGET_DIR=$OPCONFORM_CI_CACHE/install-target

mkdir "$scratch"/{package,empty}
tarball=$(scripts/package.sh "$scratch")
tar -xzf "$tarball" -C "$scratch/package" --strip-components=1
cargo install -q --locked --git "file://$PWD" --rev "$(git rev-parse HEAD)" \
    --root "$scratch/git" opconform

for file in LICENSE CRATES.txt completions/_opconform schemas/cases.schema.json docs/cases.md; do
    test -s "$scratch/package/$file"
done

cd "$scratch/empty"
for install in package git; do
    opconform=$scratch/$install/bin/opconform
    "$opconform" --version
    "$opconform" --backend l0 --op MUL_MAT | tail -n 1
done
