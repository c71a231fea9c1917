name: setup
description: Installs Deno, Node and the pinned packages, and lets the tests make namespaces

runs:
  using: composite
  steps:
    - uses: denoland/setup-deno@v2
      with:
        deno-version: 2.9.6
    - uses: actions/setup-node@v7
      with:
        node-version: 22
    - run: deno install --frozen
      shell: bash
    # Ubuntu forbids these by default, and the test of the static commands would be skipped.
    - if: runner.os == 'Linux'
      run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      shell: bash
