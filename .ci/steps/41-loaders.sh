#!/usr/bin/env bash
# The host path passes through the stock loader, old and new, with every validation check on, no
# warning and no leak. SUITE chooses another suite than `quick`.
set -euo pipefail
source .ci/lib.sh

apt_install libze1
new=$OPCONFORM_CI_CACHE/level-zero-1.33.1
conda_install "$new" lib/libze_loader.so.1 level-zero=1.33.1
cargo build -q --locked --workspace

export ZE_ENABLE_ALT_DRIVERS=$PWD/target/debug/libze_opconform.so
export ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1 ZE_ENABLE_HANDLE_LIFETIME=1
export ZEL_ENABLE_EVENTS_CHECKER=1 ZEL_ENABLE_BASIC_LEAK_CHECKER=1
log=$(mktemp)
trap 'rm -f "$log"' EXIT

fail() {
    cat "$log"
    echo "$1" >&2
    exit 1
}

# The loader's checkers only print, in the workers, so their words are the verdict.
through_loader() {
    target/debug/opconform -b gpu --suite "${SUITE:-quick}" -v >"$log" 2>&1 || fail "cases failed"
    grep 'pass.* on gpu:0 (emulated)' "$log" || fail "the driver did not say that it is the emulator"
    if grep -qE 'LEAK =|Warning:' "$log"; then fail "the loader found a leak or gave a warning"; fi
}

echo "Debian's loader $(dpkg-query -W -f '${Version}' libze1)"
OPCONFORM_DRIVER_DEVICE=emu:a770 through_loader

echo "conda-forge's loader ${new##*-}"
LD_LIBRARY_PATH=$new/lib OPCONFORM_DRIVER_DEVICE=emu:lnl through_loader
grep -q 'zeContextDestroy = [1-9]' "$log" || fail "the leak checker did not run"
