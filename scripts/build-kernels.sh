#!/usr/bin/env bash
# Compiles OpenCL C to the SPIR-V that is committed beside it, and validates the result.
#
#   scripts/build-kernels.sh [FILE.cl...]           build these files, or every one in the tree
#   scripts/build-kernels.sh --check [FILE.cl...]   fail if any committed module is stale
#
# A module is unoptimised and keeps its source lines and names, for the sake of findings. A line
# `// build: WORD...` in the source changes that: `optimize` runs LLVM's scalar optimisations and
# `no-lines` drops the source lines.
#
# Needs clang-15, llvm-15, llvm-spirv-15, spirv-tools and python3.
set -euo pipefail

# Plain -O2 yields integer widths and intrinsics that SPIR-V does not have.
passes='always-inline,function(sroa,early-cse,simplifycfg),cgscc(inline,argpromotion)'
passes+=',function(sroa,sccp,simplifycfg,loop-mssa(loop-rotate,licm),loop(loop-unroll-full)'
passes+=',sroa,early-cse,instsimplify,gvn,simplifycfg,adce),globaldce'

# Before SPIR-V 1.4, a choice between vectors needs a vector of conditions. llvm-spirv-15 forgets.
splat_conditions='s/^  %([^ ]+) = select i1 ([^,]+), <([0-9]+) x /'
splat_conditions+='%one\1 = insertelement <\3 x i1> undef, i1 \2, i32 0\n'
splat_conditions+='%all\1 = shufflevector <\3 x i1> %one\1, <\3 x i1> undef, <\3 x i32> zeroinitializer\n'
splat_conditions+='%\1 = select <\3 x i1> %all\1, <\3 x /'

# Compiles the source $1 to the module $2. Paths are relative so that the bytes are reproducible.
compile() (
    local flags=(-I "$scratch") options unnamed=''
    cd "$(dirname "$1")"
    options=" $(sed -n 's|^// build:||p' "${1##*/}" | tr -d '\r') "
    [[ $options == *" no-lines "* ]] || flags+=(-gline-tables-only -fdebug-compilation-dir=.)
    [[ $options == *" optimize "* ]] || flags+=(-fno-discard-value-names)
    clang-15 -c -target spir64 -cl-std=CL3.0 -O2 -Wall -Werror -cl-kernel-arg-info "${flags[@]}" \
        -emit-llvm -Xclang -disable-llvm-passes -Xclang -no-opaque-pointers "${1##*/}" -o "$scratch/k.bc"
    if [[ $options == *" optimize "* ]]; then
        opt-15 -opaque-pointers=0 -passes="$passes" -inline-threshold=0 -S "$scratch/k.bc" |
            sed -E "$splat_conditions" | llvm-as-15 -opaque-pointers=0 -o "$scratch/opt.bc"
        mv "$scratch/opt.bc" "$scratch/k.bc"
        unnamed='/OpName .*\./d' # The optimiser's names for its temporaries.
    fi
    llvm-spirv-15 --spirv-max-version=1.2 --spirv-ext=+SPV_INTEL_subgroups "$scratch/k.bc" \
        -o "$scratch/raw.spv"
    spirv-dis --raw-id "$scratch/raw.spv" | sed "$unnamed" | "$scripts/tidy-spirv.py" |
        spirv-as --target-env spv1.2 -o "$2" -
    spirv-val "$2"
)

scripts=$(cd "$(dirname "$0")" && pwd)
check=false
if [ "${1:-}" = --check ]; then
    check=true
    shift
fi
sources=("$@")
if [ $# -eq 0 ]; then
    cd "$scripts/.."
    mapfile -t sources < <(git ls-files --cached --others --exclude-standard '*.cl')
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$scripts/pack-codebooks.py" >"$scratch/codebooks.h"
stale=0
for source in "${sources[@]}"; do
    module=${source%.cl}.spv
    compile "$source" "$scratch/k.spv"
    if cmp -s "$scratch/k.spv" "$module"; then
        continue
    elif $check; then
        echo "$module is stale: run scripts/build-kernels.sh $source" >&2
        stale=1
    else
        cp "$scratch/k.spv" "$module"
        echo "built $module"
    fi
done
exit $stale
