# A tag vX.Y.Z becomes a release with a binary for each platform, and vX moves to it. Run by hand, it only builds.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  workflow_dispatch:

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # integrations/github/steps/find.sh asks for these by name.
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04, program: precedent }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm, program: precedent }
          - { target: x86_64-apple-darwin, runner: macos-15-intel, program: precedent }
          - { target: aarch64-apple-darwin, runner: macos-15, program: precedent }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, program: precedent.exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: ${{ matrix.program }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install a C compiler for musl
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --no-self-update --target "$TARGET"
          cargo +stable build --profile dist --locked --target "$TARGET"
      - name: Run the demo
        run: '"target/$TARGET/dist/$PROGRAM" demo'
      - name: Pack
        run: |
          cp "target/$TARGET/dist/$PROGRAM" .
          tar -czf "precedent-$TARGET.tar.gz" "$PROGRAM" LICENSE
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: precedent-*.tar.gz
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - name: Hold the tag against the version
        run: |
          grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml ||
            { echo "::error::The tag is not the version in Cargo.toml. Change one of them."; exit 1; }
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - name: Publish
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum precedent-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes precedent-*.tar.gz SHA256SUMS
          git push --force origin "HEAD:refs/tags/${GITHUB_REF_NAME%%.*}"
