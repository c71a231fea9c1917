# An agent makes a change in a job that cannot write to the repository. A second job, which runs no
# model and waits for the "fix" environment's required reviewers, applies it and pushes a branch.
name: Fix
on:
  workflow_dispatch:
    inputs:
      task:
        description: What to change
        required: true

permissions:
  contents: read

jobs:
  propose:
    runs-on: ubuntu-latest
    outputs:
      run: ${{ steps.agent.outputs.run }}
      fingerprint: ${{ steps.agent.outputs.fingerprint }}
      artifact: ${{ steps.agent.outputs.artifact }}
    steps:
      - uses: actions/checkout@v7
        with:
          repository: ${{ vars.CTX_REPOSITORY }}
          ref: ${{ vars.CTX_REF }}
          path: ctx-source
          persist-credentials: false
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - name: Build ctx
        working-directory: ctx-source
        run: |
          deno task build
          echo "$PWD/dist" >> "$GITHUB_PATH"
      - name: Install the sandbox
        run: |
          sudo apt-get update -qq && sudo apt-get install -qq bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/checkout@v7
        with:
          path: project
          persist-credentials: false
      # Install the project's dependencies here: the agent's programs have no network.
      - name: Make the change
        id: agent
        working-directory: project
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          TASK: ${{ inputs.task }}
        run: |
          printf %s "$TASK" | ctx agent run fixer - --staged --non-interactive --json > "$RUNNER_TEMP/record.json"
          run=$(jq -r .id "$RUNNER_TEMP/record.json")
          ctx agent diff "$run" --json > "$RUNNER_TEMP/diff.json"
          # Indented, and with no carriage return to end a line, all of it stays text.
          jq -r '.files[] | (select(.runs_later) | "runs later: \(.path) (\(.runs_later))"), .patch' "$RUNNER_TEMP/diff.json" |
            sed 's/\r/\\r/g; s/^/    /' >> "$GITHUB_STEP_SUMMARY"
          [ "$(jq '.files | length' "$RUNNER_TEMP/diff.json")" != 0 ] || exit 0
          ctx agent export "$run" --output "$RUNNER_TEMP/run.json"
          {
            echo "run=$run"
            echo "fingerprint=$(jq -r .fingerprint "$RUNNER_TEMP/diff.json")"
            echo "artifact=fix-$GITHUB_RUN_ATTEMPT"
          } >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v7
        if: steps.agent.outputs.run
        with:
          name: ${{ steps.agent.outputs.artifact }}
          path: |
            ${{ runner.temp }}/run.json
            ${{ runner.temp }}/diff.json

  apply:
    needs: propose
    if: needs.propose.outputs.run
    runs-on: ubuntu-latest
    environment: fix
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          repository: ${{ vars.CTX_REPOSITORY }}
          ref: ${{ vars.CTX_REF }}
          path: ctx-source
          persist-credentials: false
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - name: Build ctx
        working-directory: ctx-source
        run: |
          deno task build
          echo "$PWD/dist" >> "$GITHUB_PATH"
      - uses: actions/checkout@v7
        with:
          path: project
      - uses: actions/download-artifact@v8
        with:
          name: ${{ needs.propose.outputs.artifact }}
          path: ${{ runner.temp }}
      - name: Apply and push
        working-directory: project
        env:
          RUN: ${{ needs.propose.outputs.run }}
          FINGERPRINT: ${{ needs.propose.outputs.fingerprint }}
          TASK: ${{ inputs.task }}
        # Nothing here runs the changed code.
        run: |
          ctx agent import "$RUNNER_TEMP/run.json" --json > /dev/null
          ctx agent apply "$RUN" --expect "$FINGERPRINT"
          git add --all
          git -c user.name=ctx -c user.email=ctx@example.com commit --quiet --message "$TASK"
          git push origin "HEAD:refs/heads/ctx/$RUN"
