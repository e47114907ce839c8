# Builds every download of a release. They are attached to the run; publishing is done by hand.
name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx run cibuildwheel --output-dir dist
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: dist/*.whl

  programs:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: scripts/install-packages make
      - run: make wheel test-web test-emulated
      - uses: actions/upload-artifact@v4
        with:
          name: programs
          path: |
            dist/*.tar.gz
            dist/*.tgz
            dist/shapec.exe
            dist/shapec.html
