#!/usr/bin/env bash
# Gates on the four emulated GPUs' baselines, and checks that their reports are fresh.
set -euo pipefail

scripts/device-reports.sh check
