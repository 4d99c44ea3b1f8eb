#!/usr/bin/env bash
# Runs opconform on Intel's real GPU driver with no GPU. The driver builds every kernel and takes
# every call, and executes nothing, so the evidence is `compiled` and no case can pass.
#
#   scripts/dry-run.sh lnl|bmg|pvc|a770 PROGRAM [ARGUMENT...]
#   scripts/dry-run.sh bmg target/debug/opconform -b gpu --suite quick --results bmg.jsonl
#
# Needs apt and patchelf. The driver and its compiled kernels are kept in $OPCONFORM_CI_CACHE.
set -euo pipefail
scripts=$(dirname "$0")
# shellcheck source=.ci/lib.sh
source "$scripts/../.ci/lib.sh"

# These are debug keys of the driver, which Intel does not support. The topologies are guesses.
case "$#:${1:-}" in
[01]:*) family= ;;
*:a770) family=dg2 topology=8x4x16 id=56a0 ;;
*:pvc) family=pvc topology=8x8x8 id=0bd5 ;;
*:bmg) family=bmg topology=5x4x8 id=e20b ;;
*:lnl) family=lnl topology=2x4x8 id=64a0 ;;
*) family= ;;
esac
if [ -z "$family" ]; then
    echo "usage: $0 lnl|bmg|pvc|a770 PROGRAM [ARGUMENT...]" >&2
    exit 2
fi

driver=$OPCONFORM_CI_CACHE/intel-gpu-driver
libraries=$driver/usr/lib/x86_64-linux-gnu
"$scripts/fetch-intel-gpu-driver.sh" "$driver" >&2

# The driver needs the C library that came with it. A copy of the program that names that library
# also gives it to the workers, which a wrapper around the first process would not.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
program=$scratch/$(basename "$2")
cp "$(command -v "$2" || echo "$2")" "$program"
patchelf --set-interpreter "$libraries/ld-linux-x86-64.so.2" "$program"
patchelf --force-rpath --set-rpath "$libraries" "$program"

mkdir -p "$driver/cache"
env -u LD_LIBRARY_PATH ZE_ENABLE_ALT_DRIVERS="$libraries/libze_intel_gpu.so.1" \
    NEO_CACHE_PERSISTENT=1 NEO_CACHE_DIR="$driver/cache" NEOReadDebugKeys=1 \
    SetCommandStreamReceiver=1 UseAubStream=0 UseExternalAllocatorForSshAndDsh=0 UseBindlessMode=0 \
    ProductFamilyOverride="$family" HardwareInfoOverride="$topology" ForceDeviceId="$id" \
    "$program" "${@:3}"
