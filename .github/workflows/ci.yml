name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.10"
      - uses: mamba-org/setup-micromamba@v3
      - run: sudo apt-get update
      - run: sudo apt-get install --yes gdb lcov libbz2-dev libstdc++6-arm64-cross llvm qemu-user
      - run: .ci/make-old-python "$RUNNER_TEMP/old-python"
      - run: make test
        env:
          DOCKER_HOST: unix:///var/run/docker.sock
          NLECTL_TEST_PYTHON: ${{ runner.temp }}/old-python/bin/python
      - run: make test-sanitizers test-agent test-upstream test-programs
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0 && make test-ray

  mac:
    runs-on: macos-15
    timeout-minutes: 60
    env:
      TMPDIR: /tmp # the usual one is too long for a socket's path
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: make stress
      - run: brew install cmake lcov # nle has no wheel for a Mac
      - run: make test
      - run: make test-agent test-upstream

  build:
    name: Build ${{ matrix.target }} twice on its Ubuntu base, on ${{ matrix.machine }}
    strategy:
      matrix:
        machine: [ubuntu-24.04, ubuntu-24.04-arm]
        target: [bionic, focal, linux-arm64, macos-arm64]
    runs-on: ${{ matrix.machine }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install .
      - run: nlectl build --target ${{ matrix.target }} --verify --output dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}-from-${{ matrix.machine }}
          path: dist

  parity:
    name: Play nle's games with ${{ matrix.target }}
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: bionic, machine: ubuntu-24.04 }
          - { target: focal, machine: ubuntu-24.04 }
          - { target: linux-arm64, machine: ubuntu-24.04-arm }
          - { target: macos-arm64, machine: macos-15 }
    runs-on: ${{ matrix.machine }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install . pytest
      - uses: actions/download-artifact@v8
        with:
          pattern: ${{ matrix.target }}-from-*
          path: dist
      - run: pytest tests/engine/test_parity.py
        env:
          NLECTL_LIBRARY: dist/${{ matrix.target }}-from-ubuntu-24.04/${{ matrix.target }}
      - name: Both Docker hosts and this machine build the same bytes
        run: |
          nlectl build --target ${{ matrix.target }} --no-docker --output local
          for folder in dist/*/*; do
            diff --recursive --exclude manifest.json "$folder" local/${{ matrix.target }}
          done

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: make image
      - run: docker run --rm --network none nlectl stress --levels 10-12
