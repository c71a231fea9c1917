# Reviews a pull request with the base branch's agents. The pull request is only read: its own
# .ctx/ is ignored, and none of its code runs.
name: Review
on: pull_request

permissions:
  contents: read

jobs:
  review:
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
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          persist-credentials: false
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          path: change
          fetch-depth: 0
          persist-credentials: false
      - name: Review
        working-directory: change
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          ctx --config ../base/.ctx/config.toml agent run reviewer "Review $BASE...HEAD" \
            --non-interactive --json > "$RUNNER_TEMP/review.json"
      - name: Report
        # Indented JSON is a code block, so nothing that the model wrote is rendered.
        run: |
          jq .output_json "$RUNNER_TEMP/review.json" | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
          jq --exit-status '.output_json.verdict == "pass"' "$RUNNER_TEMP/review.json"
