name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  packages:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: The notice has the date of the last change to NetHack
        run: |
          changed=$(git log -1 --format=%as -- native nlectl/builder/passes)
          grep "last altered on $changed" native/NOTICE
      - run: make dist FLAGS=--docker
      - name: The tag is the version
        run: test -f "dist/nlectl-${GITHUB_REF_NAME#v}.tar.gz"
      - name: The packages are the same without Docker
        run: make dist FLAGS="--no-docker --output local" && diff --recursive dist local
      - uses: actions/upload-artifact@v7
        with:
          name: packages
          path: dist

  install:
    name: Install on ${{ matrix.machine }} with Python ${{ matrix.python }}
    needs: packages
    strategy:
      fail-fast: false
      matrix:
        machine: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
        python: ["3.10", "3.x"]
    runs-on: ${{ matrix.machine }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v8
        with:
          name: packages
          path: dist
      - run: pip install --no-index --no-deps --find-links dist nlectl-binary
      - run: pip install dist/nlectl-*.whl pytest
      - name: The main job and the parity games, with nothing built
        env:
          NLECTL_CACHE_DIR: ${{ runner.temp }}/cache
        run: |
          nlectl build
          nlectl stress --levels 10-12
          nlectl env-report
          pytest tests/engine/test_parity.py
          test ! -e "$NLECTL_CACHE_DIR/builds"

  attach:
    needs: [ci, install]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: packages
          path: dist
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes \
            "CHANGELOG.md lists the changes. The nlectl_binary wheels hold a modified NetHack, under \
          the NetHack General Public License, and source-of-nlectl-binary is their complete source."
