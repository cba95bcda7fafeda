# For a tag such as v0.2.0: builds the wheel and the binary for x86-64 and Arm, and attaches them to a draft release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { arch: x86_64, runner: ubuntu-24.04 }
          - { arch: aarch64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.10" }
      - uses: dtolnay/rust-toolchain@stable
      # NVIDIA's driver is a shared library, so glibc cannot be linked in. Zig links against one from 2012 instead, and
      # everything else is static.
      - run: pip install "maturin[zig]" cargo-zigbuild
      - run: maturin build --release --zig --compatibility manylinux2014 --out dist
      - run: cargo zigbuild --release --locked --target ${{ matrix.arch }}-unknown-linux-gnu.2.17
      - name: Try both, and pack the binary
        run: |
          built=target/${{ matrix.arch }}-unknown-linux-gnu/release
          "$built/seqsweep" doctor
          pip install dist/*.whl biopython pandas polars pyarrow pytest
          pytest
          tar -czf dist/seqsweep-${{ matrix.arch }}-linux.tar.gz LICENSE README.md -C "$built" seqsweep
      - uses: actions/upload-artifact@v4
        with: { name: "${{ matrix.arch }}", path: dist }

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { path: dist, merge-multiple: true }
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
