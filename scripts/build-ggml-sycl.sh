#!/usr/bin/env bash
# Builds ggml's SYCL backend so that it runs on Intel's OpenCL CPU runtime, with no GPU.
#
#   scripts/build-ggml-sycl.sh LLAMA_CPP_DIR WORK_DIR
#
# Needs micromamba, pip, cmake and ninja. LLAMA_CPP_DIR is only read. The libraries land in
# WORK_DIR/build/bin; source WORK_DIR/env.sh before running them. JOBS limits the compiler.
set -euo pipefail

if [ $# -ne 2 ] || [ ! -d "$1/ggml/src/ggml-sycl" ]; then
    echo "usage: $0 LLAMA_CPP_DIR WORK_DIR (LLAMA_CPP_DIR must hold ggml/src/ggml-sycl)" >&2
    exit 2
fi
source_dir=$(realpath "$1")
mkdir -p "$2"
work=$(realpath "$2")

if [ ! -x "$work/dpcpp/bin/icpx" ]; then
    micromamba create -y -q -p "$work/dpcpp" -c conda-forge dpcpp_linux-64=2025.3
fi
if [ ! -e "$work/mkl/lib/libmkl_sycl_blas.so.5" ]; then
    pip install -q --no-deps --ignore-installed --prefix "$work/mkl" \
        {onemkl-sycl-blas,onemkl-sycl-include,mkl-include,mkl}==2025.3.1
fi

# oneMKL's wheels carry no CMake package.
mkdir -p "$work/mkl/cmake"
cat >"$work/mkl/cmake/MKLConfig.cmake" <<'CMAKE'
get_filename_component(root "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
add_library(MKL::MKL_SYCL::BLAS INTERFACE IMPORTED)
target_include_directories(MKL::MKL_SYCL::BLAS INTERFACE "${root}/include")
target_compile_definitions(MKL::MKL_SYCL::BLAS INTERFACE MKL_ILP64)
target_link_libraries(MKL::MKL_SYCL::BLAS INTERFACE
    "${root}/lib/libmkl_sycl_blas.so.5" "${root}/lib/libmkl_intel_ilp64.so.2"
    "${root}/lib/libmkl_sequential.so.2" "${root}/lib/libmkl_core.so.2")
CMAKE

# Work on a copy, with three host-side edits and no change to any kernel: accept a platform that
# has no GPU, count fewer than 16 compute units as one Xe core rather than none (attention divides
# by that count), and drop a link option that only Intel's GPU compiler knows.
mkdir -p "$work/src"
cp -a "$source_dir/ggml" "$work/src/"
sycl=src/ggml-sycl
edit() {
    sed -i "$2" "$work/src/ggml/$1"
    touch -r "$source_dir/ggml/$1" "$work/src/ggml/$1"
    if cmp -s "$source_dir/ggml/$1" "$work/src/ggml/$1"; then
        echo "$0: ggml/$1 has changed, and the edit '$2' no longer applies" >&2
        exit 1
    fi
}
edit $sycl/dpct/helper.hpp 's/return d\.is_gpu();/return d.is_gpu() || d.is_cpu();/'
edit $sycl/ggml-sycl.cpp 's|\(nsm = \)\(prop.get_max_compute_units() / 16\);|\1std::max(1, \2);|'
edit $sycl/CMakeLists.txt '/target_link_options.*greater-than-4GB/d'
cat >"$work/src/CMakeLists.txt" <<'CMAKE'
cmake_minimum_required(VERSION 3.14)
project(ggml_sycl_on_cpu C CXX)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
add_subdirectory(ggml)
CMAKE

{
    printf 'export LD_LIBRARY_PATH=%q\n' "$work/dpcpp/lib:$work/mkl/lib"
    printf 'export OCL_ICD_VENDORS=%q\n' "$work/dpcpp/etc/OpenCL/vendors"
    echo 'export ONEAPI_DEVICE_SELECTOR=opencl:cpu'
} >"$work/env.sh"

in_toolchain() { micromamba run -p "$work/dpcpp" "$@"; }
in_toolchain cmake -S "$work/src" -B "$work/build" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_C_COMPILER=icx -DCMAKE_CXX_COMPILER=icpx -DMKL_DIR="$work/mkl/cmake" \
    -DBUILD_SHARED_LIBS=ON -DGGML_SYCL=ON -DGGML_SYCL_DNN=OFF -DGGML_SYCL_GRAPH=OFF \
    -DGGML_SYCL_SUPPORT_LEVEL_ZERO_API=OFF -DGGML_OPENMP=OFF -DGGML_CCACHE=OFF
in_toolchain cmake --build "$work/build" -j "${JOBS:-$(nproc)}"

printf 'Built. Now run:\n  . %q\n  opconform --ggml %q -b SYCL0\n' "$work/env.sh" "$work/build/bin"
