# An agent works until it needs an approval, and the job ends. A second job, which waits for the
# "release" environment's required reviewers, approves that one call and resumes the run.
name: Release
on:
  workflow_dispatch:
    inputs:
      task:
        description: What to release
        required: true

permissions:
  contents: read

jobs:
  propose:
    runs-on: ubuntu-latest
    outputs:
      run: ${{ steps.agent.outputs.run }}
      sha256: ${{ steps.agent.outputs.sha256 }}
      attempt: ${{ steps.agent.outputs.attempt }}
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
          persist-credentials: false
      - name: Run until an approval
        id: agent
        working-directory: project
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          TASK: ${{ inputs.task }}
        run: |
          record="$RUNNER_TEMP/record.json"
          code=0
          printf %s "$TASK" | ctx agent run releaser - --approvals pause --json > "$record" || code=$?
          jq '{status, output, error, pending}' "$record" | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
          [ "$code" = 3 ] || exit "$code"
          run=$(jq -r .id "$record")
          ctx agent export "$run" --output "$RUNNER_TEMP/run.json"
          {
            echo "run=$run"
            echo "sha256=$(sha256sum < "$RUNNER_TEMP/run.json" | cut -d' ' -f1)"
            echo "attempt=$GITHUB_RUN_ATTEMPT"
          } >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v7
        if: steps.agent.outputs.run
        with:
          name: paused-${{ github.run_attempt }}
          path: ${{ runner.temp }}/run.json

  apply:
    needs: propose
    if: needs.propose.outputs.run
    runs-on: ubuntu-latest
    environment: release
    env:
      RUN: ${{ needs.propose.outputs.run }}
    steps:
      - name: Resume only once
        # Running this job again would resume a second copy, which knows nothing of the first.
        env:
          PAUSED_IN: ${{ needs.propose.outputs.attempt }}
        run: |
          [ "$PAUSED_IN" = "$GITHUB_RUN_ATTEMPT" ] && exit 0
          echo "An earlier attempt may have resumed this run. Check what it did, then re-run all jobs." >&2
          exit 1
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
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: paused-${{ github.run_attempt }}
          path: ${{ runner.temp }}
      - name: Approve and resume
        working-directory: project
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          PUBLISH_TOKEN: ${{ secrets.PUBLISH_TOKEN }}
          SHA256: ${{ needs.propose.outputs.sha256 }}
          CTX_OPERATOR: the release environment
        # The reviewers saw one call, so any further one is denied.
        run: |
          echo "$SHA256  $RUNNER_TEMP/run.json" | sha256sum --check --quiet
          ctx agent import "$RUNNER_TEMP/run.json" --json > /dev/null
          ctx agent approve "$RUN" --json > /dev/null
          ctx agent resume "$RUN" --approvals deny --json > "$RUNNER_TEMP/record.json"
          jq '{status, output}' "$RUNNER_TEMP/record.json" | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
      - name: Export the record
        if: always()
        working-directory: project
        run: ctx agent export "$RUN" --output "$RUNNER_TEMP/resumed.json"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: resumed-${{ github.run_attempt }}
          path: ${{ runner.temp }}/resumed.json
