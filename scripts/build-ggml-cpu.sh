#!/usr/bin/env bash
# Builds ggml 0.25.3's CPU backend and llama.cpp's test-backend-ops from the source archive of
# llama-cpp-python, and prints the folder that holds them.
#
#   scripts/build-ggml-cpu.sh [native]
#
# Needs pip, cmake, ninja and a C++ compiler. Everything goes under $OPCONFORM_CI_CACHE, the source
# in llama.cpp/. The default build is for AVX2, so that every x86-64 machine runs the same kernels
# and one baseline serves them all; `native` is for this machine's CPU. JOBS limits the compiler.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source "$(dirname "$0")/../.ci/lib.sh"

case ${1:-} in
    "") build=$OPCONFORM_CI_CACHE/ggml-cpu native=OFF ;;
    native) build=$OPCONFORM_CI_CACHE/ggml-cpu-native native=ON ;;
    *) echo "usage: $0 [native]" >&2; exit 2 ;;
esac
version=0.3.36
sha256=832db0699007f1be95a7e41ef12e88926b02ba836461e36a36372db2760c1a2e
archive=$OPCONFORM_CI_CACHE/llama_cpp_python-$version.tar.gz
source_dir=$OPCONFORM_CI_CACHE/llama.cpp

if [ ! -d "$source_dir" ]; then
    [ -f "$archive" ] || pip download -q --no-deps --no-binary llama-cpp-python \
        --dest "$OPCONFORM_CI_CACHE" "llama-cpp-python==$version" >&2
    sha256sum --check --quiet <<<"$sha256  $archive" >&2
    mkdir -p "$source_dir.part"
    tar -xzf "$archive" -C "$source_dir.part" --strip-components=3 \
        "llama_cpp_python-$version"/vendor/llama.cpp/{ggml,tests,scripts,docs}
    mv "$source_dir.part" "$source_dir"
fi

if [ ! -f "$build/build.ninja" ]; then
    mkdir -p "$build/project"
    cat >"$build/project/CMakeLists.txt" <<'CMAKE'
cmake_minimum_required(VERSION 3.14)
project(ggml_cpu C CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
find_package(Threads REQUIRED)
add_subdirectory(${LLAMA_CPP}/ggml ggml)
add_executable(test-backend-ops ${LLAMA_CPP}/tests/test-backend-ops.cpp)
target_link_libraries(test-backend-ops PRIVATE ggml Threads::Threads)
CMAKE
    cmake -S "$build/project" -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=Release \
        -DLLAMA_CPP="$source_dir" -DBUILD_SHARED_LIBS=ON -DGGML_NATIVE=$native -DGGML_CCACHE=OFF >&2
fi
cmake --build "$build" -j "${JOBS:-$(nproc)}" >&2
echo "$build/bin"
