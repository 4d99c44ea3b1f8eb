#!/usr/bin/env bash
# Lints every shell and Python script.
set -euo pipefail
source .ci/lib.sh

apt_install shellcheck
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck --external-sources

python3 -m pip install -q ruff mypy numpy gguf
git ls-files -z '*.py' | xargs -0 -r python3 -m ruff check
git ls-files -z '*.py' | xargs -0 -r python3 -m ruff format --check
git ls-files -z '*.py' | xargs -0 -r python3 -m mypy --disallow-untyped-defs --ignore-missing-imports
