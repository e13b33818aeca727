name: wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: bash .ci/run

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz

  wheels:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, build: "*-manylinux_x86_64", name: manylinux-x86_64 }
          - { os: ubuntu-24.04, build: "*-musllinux_x86_64", name: musllinux-x86_64 }
          - { os: ubuntu-24.04-arm, build: "*-manylinux_aarch64", name: manylinux-arm64 }
          - { os: ubuntu-24.04-arm, build: "*-musllinux_aarch64", name: musllinux-arm64 }
          - { os: macos-15-intel, build: "*-macosx_x86_64", name: macos-x86_64 }
          - { os: macos-15, build: "*-macosx_arm64", name: macos-arm64 }
          - { os: windows-2022, build: "*-win_amd64", name: windows }
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: pypa/cibuildwheel@v4.4.0
        env:
          CIBW_BUILD: ${{ matrix.build }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: wheelhouse/*.whl
