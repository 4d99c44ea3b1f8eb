#!/usr/bin/env bash
# Builds a release tarball for this machine's platform, and prints its path.
#
#   scripts/package.sh [OUT_DIR]     by default target/package
#
# It holds the binary, shell completions, the JSON Schemas, the manual, the example and the licences.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:-$root/target/package}"
out=$(cd "${1:-$root/target/package}" && pwd)
cd "$root"

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cargo install -q --locked --no-track --path harness --root "$stage/package" >&2
opconform=$stage/package/bin/opconform

mkdir "$stage/package"/{completions,schemas}
for pair in bash:opconform.bash zsh:_opconform fish:opconform.fish powershell:_opconform.ps1; do
    "$opconform" completions "${pair%:*}" >"$stage/package/completions/${pair#*:}"
done
for format in cases table; do
    "$opconform" schema "$format" >"$stage/package/schemas/$format.schema.json"
done
cp -R README.md CHANGELOG.md LICENSE NOTICE.md docs examples cases "$stage/package"
cargo tree --locked -p opconform --edges normal --prefix none --no-dedupe --format '{p}: {l}' |
    grep -vF "($root" | sort -u >"$stage/package/CRATES.txt"

name=$("$opconform" --version | tr ' ' -)-$(rustc --print host-tuple)
mv "$stage/package" "$stage/$name"
tar -czf "$out/$name.tar.gz" -C "$stage" "$name"
echo "$out/$name.tar.gz"
