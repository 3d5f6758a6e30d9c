# Holds each pull request to the nightly history, and keeps one comment on it up to date.
# Copy this file to .github/workflows/, and fill in env. WORKLOAD must be nightly.yml's,
# and SERVER must start the checked-out code with the model and GPUs of one of its setups.
name: performance

on:
  pull_request:

permissions: {}

# A newer push ends the run before it, whose comment would be out of date.
concurrency:
  group: performance-${{ github.event.pull_request.number }}
  cancel-in-progress: true

# A branch's name and a title are anyone's text, so neither is used here.
env:
  PERFDB_REMOTE: s3://team-bucket/perfdb
  SERVER: ./ci/serve --port 8000
  WORKLOAD: --isl 1024 --osl 256 --concurrency 1,16,128
  NUMBER: ${{ github.event.pull_request.number }}
  COMMIT: ${{ github.event.pull_request.head.sha }}

defaults:
  run:
    shell: bash

jobs:
  measure:
    # Forks get neither the GPU machine nor the bucket. A fork can edit this line, so
    # also have the repository ask for approval before their workflows run.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux]
    timeout-minutes: 120
    permissions:
      contents: read
    outputs:
      report: ${{ steps.check.outputs.report }}
    steps:
      - name: Install perfdb
        id: install
        env:
          PACKAGE: ${{ vars.PERFDB_PACKAGE }} # the URL of a release's tar.gz
        run: |
          mkdir -p "$RUNNER_TEMP/bin"
          curl -fsSL "$PACKAGE" | tar -xz --strip-components=1 -C "$RUNNER_TEMP/bin"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          echo "PERFDB_DB=$RUNNER_TEMP/warehouse" >> "$GITHUB_ENV"

      # Nothing is pushed, so a key that can only read is enough.
      - name: Pull the history
        env:
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_READ_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_READ_SECRET_ACCESS_KEY }}
          AWS_REGION: ${{ vars.AWS_REGION }}
        run: perfdb pull nightly --no-requests --allow-empty

      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Measure
        run: |
          read -ra workload <<< "$WORKLOAD"
          exec perfdb run --name "pr-$NUMBER" --start "$SERVER" "${workload[@]}"

      # Only exit 0 is a pass: 3 is a regression, and 4 means that there is no history.
      - name: Check
        id: check
        run: |
          code=0
          perfdb check "pr-$NUMBER" --against nightly --format markdown > "$RUNNER_TEMP/report.md" || code=$?
          if [[ $code == [034] ]]; then
            cat "$RUNNER_TEMP/report.md" >> "$GITHUB_STEP_SUMMARY"
            echo "report=$(base64 -w0 "$RUNNER_TEMP/report.md")" >> "$GITHUB_OUTPUT"
          fi
          exit "$code"

  # A job of its own, so that the pull request's code never runs beside a token that can write.
  comment:
    needs: measure
    if: ${{ !cancelled() && needs.measure.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - name: Comment
        env:
          GH_TOKEN: ${{ github.token }}
          REPORT: ${{ needs.measure.outputs.report }}
          MARKER: <!-- perfdb check -->
        run: |
          {
            if [ -n "$REPORT" ]; then
              base64 -d <<< "$REPORT"
            else
              printf '**✗ Performance was not checked: the job failed before it had a verdict.**\n\n'
            fi
            echo "For $COMMIT; [the log]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID)."
            echo "$MARKER"
          } | jq -Rs '{body: .}' > "$RUNNER_TEMP/comment.json"

          # The author counts too, since a person may quote the marker.
          issues="repos/$GITHUB_REPOSITORY/issues"
          id=$(gh api --paginate "$issues/$NUMBER/comments" | jq -s --arg marker "$MARKER" '
            first(.[][] | select(.user.login == "github-actions[bot]" and (.body | contains($marker))) | .id)')
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --input "$RUNNER_TEMP/comment.json"
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --input "$RUNNER_TEMP/comment.json"
          fi
