# Gates every change on the four emulated GPUs, and on real ones where the repository has them.
name: conformance

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal
      - run: cargo +stable build --locked
      - uses: actions/upload-artifact@v4
        with:
          name: opconform
          path: target/debug/opconform

  emulator:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        profile: [lnl, bmg, pvc, a770]
    env:
      PROFILE: ${{ matrix.profile }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: opconform
      - name: Gate on the baseline
        run: |
          chmod +x opconform
          baseline=golden/baselines/$PROFILE.baseline
          ./opconform --device "emu:$PROFILE" --suite "$(sed -n 's/^suite //p' "$baseline")" \
            --baseline "$baseline" --results "emu-$PROFILE.jsonl" --summary "$GITHUB_STEP_SUMMARY"
      - name: Write JUnit XML
        if: ${{ !cancelled() }}
        run: ./opconform merge "emu-$PROFILE.jsonl" --output junit > "emu-$PROFILE.xml"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results-emu-${{ matrix.profile }}
          path: emu-${{ matrix.profile }}.*

  # Set the repository variable INTEL_GPUS to a JSON list of runner labels, such as ["b580"].
  # Code from a fork never runs on these machines.
  hardware:
    if: ${{ vars.INTEL_GPUS != '' && !github.event.pull_request.head.repo.fork }}
    needs: build
    runs-on: [self-hosted, linux, "${{ matrix.gpu }}"]
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        gpu: ${{ fromJSON(vars.INTEL_GPUS || '["none"]') }}
    env:
      GPU: ${{ matrix.gpu }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: opconform
      # `--device gpu` never falls back on the emulator. With no baseline, any failure is red.
      - name: Gate on the baseline, if the GPU has one
        run: |
          chmod +x opconform
          baseline=golden/baselines/gpu-$GPU.baseline gate=()
          if [ -f "$baseline" ]; then gate=(--baseline "$baseline"); fi
          ./opconform --device gpu "${gate[@]}" \
            --results "gpu-$GPU.jsonl" --summary "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results-gpu-${{ matrix.gpu }}
          path: gpu-${{ matrix.gpu }}.jsonl

  report:
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    needs: [build, emulator, hardware]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          chmod +x opconform
          ./opconform report ./*.jsonl --out report
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: report
