name: release

on:
  push:
    tags: ["v*"]
  # A rehearsal: everything but publishing.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    uses: ./.github/workflows/check.yml

  # Each binary is made on its own system, so the very file that is published has been tested.
  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, os: ubuntu-24.04, suite: test }
          - { target: aarch64-unknown-linux-gnu, os: ubuntu-24.04-arm, suite: test }
          - { target: x86_64-apple-darwin, os: macos-15-intel, suite: test }
          - { target: aarch64-apple-darwin, os: macos-15, suite: test }
          - { target: x86_64-pc-windows-msvc, os: windows-2025, suite: "test:portable", ext: .exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
      SUITE: ${{ matrix.suite }}
      EXT: ${{ matrix.ext }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - name: Compile, and test the binary
        env:
          # Not in dist/, which each build empties.
          CTX_BIN: ${{ runner.temp }}/bin/ctx${{ matrix.ext }}
        run: |
          deno task compile --target "$TARGET" --output "$CTX_BIN"
          cp "$CTX_BIN" "$RUNNER_TEMP/bin/continual$EXT"
          deno task "$SUITE"
          cp "$CTX_BIN" "ctx-$TARGET$EXT"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: ctx-${{ matrix.target }}${{ matrix.ext }}
          if-no-files-found: error

  bundle:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: deno task build
      - name: Compare the tag with the program's version
        if: github.ref_type == 'tag'
        run: test "$(dist/ctx --version)" = "ctx ${GITHUB_REF_NAME#v}"
      - name: Pack the bundle, and test what unpacks
        run: |
          tar --create --gzip --file ctx-bundle.tar.gz --transform 's/^dist/ctx/' dist
          cp dist/THIRD_PARTY_NOTICES.txt ctx-notices.txt
          tar --extract --file ctx-bundle.tar.gz --directory "$RUNNER_TEMP"
          CTX_BIN=$RUNNER_TEMP/ctx/ctx deno task test:portable
      - uses: actions/upload-artifact@v7
        with:
          name: bundle
          path: |
            ctx-bundle.tar.gz
            ctx-notices.txt
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: [check, binary, bundle]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum ctx-* > SHA256SUMS
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ctx-* SHA256SUMS
