name: check

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: deno task check
      - if: runner.os != 'Windows'
        run: deno task test
      # dist/ctx is a shell script, so on Windows only a binary can be tested.
      - if: runner.os == 'Windows'
        env:
          CTX_BIN: ${{ runner.temp }}/bin/ctx.exe
        run: |
          deno task compile --output "$CTX_BIN"
          deno task test:portable

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: docker build --tag ctx .
      - name: Run an agent in the image, offline and not as root
        run: |
          docker run --rm --network none --entrypoint sh ctx -ec '
            test "$(id -u)" != 0
            echo "The lighthouse is painted in spring." > coast.md
            ctx init
            ctx agent run project-researcher lighthouse --model offline | grep "in spring"
          '
