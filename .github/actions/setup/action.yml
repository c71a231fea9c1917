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
    # Ubuntu forbids user namespaces by default, which the sandbox and some other tests need.
    - if: runner.os == 'Linux'
      run: |
        sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
        sudo apt-get update -qq
        sudo apt-get install -qq bubblewrap
      shell: bash
    # Makes a sandbox that cannot start a failure, and not a reason to leave its tests out.
    - if: runner.os != 'Windows'
      run: echo CTX_TEST_SANDBOX=1 >> "$GITHUB_ENV"
      shell: bash
