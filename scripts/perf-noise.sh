#!/usr/bin/env bash
# Measures how far `diff` of two perf runs can be trusted on this machine, on ggml's CPU backend.
# It compares a build with itself 10 times, and 5 times with itself made 20% slower. Linux only.
#
# Usage: scripts/perf-noise.sh OPCONFORM GGML_DIR [PERF OPTION...]
# Exits with 1 on any false alarm or missed slowdown.
set -euo pipefail
shopt -s inherit_errexit

opconform=${1:?give the opconform binary}
ggml=$(realpath "${2:?give the folder with libggml*}")
shift 2
options=("$@")
[[ $# -gt 0 ]] || options=(--threads 1 --suite quick -o 'MUL_MAT,FLASH_ATTN_EXT,RMS_NORM,ROPE,SOFT_MAX')
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# The slowdown is real: this stands in for the function that computes a graph, and then spins.
cc -shared -fPIC -O2 -o "$work/slow.so" -x c - -ldl <<'C'
#define _GNU_SOURCE
#include <dlfcn.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

int ggml_graph_compute(void *graph, void *plan) {
    static int (*real)(void *, void *);
    if (!real) {
        Dl_info caller;
        dladdr(__builtin_return_address(0), &caller);
        real = dlsym(dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD), "ggml_graph_compute");
    }
    double start = now();
    int status = real(graph, plan);
    for (double end = start + 1.2 * (now() - start); now() < end;) {}
    return status;
}
C

measure() { "$opconform" perf --ggml "$ggml" -b CPU "${options[@]}" --results "$work/$1" >/dev/null; }

# Prints the summary of a comparison, and succeeds if it raised an alarm.
alarms() {
    local code=0
    "$opconform" diff "$work/$1" "$work/$2" >"$work/diff" || code=$?
    echo "$1 -> $2: $(tail -n 1 "$work/diff")"
    [[ $code -le 1 ]] || exit "$code"
    [[ $code == 1 ]]
}

false_alarms=0 caught=0
measure run0
for try in {1..10}; do
    measure "run$try"
    if alarms "run$((try - 1))" "run$try"; then ((++false_alarms)); fi
    if ((try % 2 == 0)); then
        LD_PRELOAD=$work/slow.so measure "slowed$try"
        if alarms "run$try" "slowed$try"; then ((++caught)); fi
    fi
done
echo "false alarms: $false_alarms of 10; planted slowdowns caught: $caught of 5; $SECONDS s"
((false_alarms == 0 && caught == 5))
