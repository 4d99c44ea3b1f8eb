#!/usr/bin/env bash
# Lints the GitHub Actions workflows, and with shellcheck the scripts in them.
set -euo pipefail
source .ci/lib.sh

prefix=$OPCONFORM_CI_CACHE/actionlint-1.7.12
apt_install shellcheck
conda_install "$prefix" bin/actionlint actionlint=1.7.12
"$prefix/bin/actionlint" .github/workflows/*.yml
