# With a shared journal, one job does it all, and no file travels. When the agent needs a decision,
# the job fails. Decide from anywhere with `ctx agent approve` or the console, then re-run the job:
# its run key is the same, so it goes on with that run. Any number of re-runs is harmless.
name: Notify
on:
  workflow_dispatch:
    inputs:
      task:
        description: What to send
        required: true

permissions:
  contents: read

jobs:
  notify:
    runs-on: ubuntu-latest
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
      - name: Run, or go on
        working-directory: project
        env:
          CTX_JOURNAL_URL: ${{ secrets.CTX_JOURNAL_URL }}
          TASK: ${{ inputs.task }}
        run: |
          record="$RUNNER_TEMP/record.json"
          code=0
          printf %s "$TASK" | ctx agent run notifier - --run-key "github/$GITHUB_RUN_ID" --approvals pause --json > "$record" || code=$?
          jq '{id, status, output, error, pending}' "$record" | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
          exit "$code"
