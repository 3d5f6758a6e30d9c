# A nightly gate on GPU machines that are thrown away afterwards. Its history lives
# in a bucket. Copy this file to .github/workflows/, and fill in env and the matrix.
# The setups share one name, and each is a series that is held to its own history.
name: nightly performance

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two runs at once would each send the same alert.
concurrency: nightly-performance

env:
  PERFDB_REMOTE: s3://team-bucket/perfdb
  WORKLOAD: --isl 1024 --osl 256 --concurrency 1,16,128
  MAX_AGE: 12h # a series whose newest run is older did not run tonight

defaults:
  run:
    shell: bash

jobs:
  measure:
    strategy:
      fail-fast: false # a regression of one setup must not cancel the other
      matrix:
        include:
          - setup: one-gpu
            server: vllm serve Qwen/Qwen3-8B --port 8000
          - setup: two-gpus
            server: vllm serve Qwen/Qwen3-8B --port 8000 --tensor-parallel-size 2
    runs-on: [self-hosted, linux]
    timeout-minutes: 120
    env:
      SETUP: ${{ matrix.setup }}
      SERVER: ${{ matrix.server }}
    steps:
      - &install
        name: Install perfdb
        id: install
        env:
          PACKAGE: ${{ vars.PERFDB_PACKAGE }} # the URL of a release's tar.gz
        run: |
          mkdir -p "$RUNNER_TEMP/bin"
          curl -fsSL "$PACKAGE" | tar -xz --strip-components=1 -C "$RUNNER_TEMP/bin"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          echo "PERFDB_DB=$RUNNER_TEMP/warehouse" >> "$GITHUB_ENV"

      # Only this series, however much else the bucket holds. On the first night it has no run.
      - &pull
        name: Pull the history
        id: pull
        env: &bucket
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          AWS_REGION: ${{ vars.AWS_REGION }}
        run: perfdb pull nightly --no-requests --allow-empty

      # With exec, a cancellation reaches perfdb, which keeps the finished points.
      - name: Measure
        run: |
          read -ra workload <<< "$WORKLOAD"
          exec perfdb run --name nightly --tag "job=$GITHUB_RUN_ID" --tag "setup=$SETUP" --start "$SERVER" "${workload[@]}"

      # Before the gate, and after a failure or a cancellation too: the machine is about to go.
      - name: Push
        if: always() && steps.install.outcome == 'success'
        env: *bucket
        run: perfdb push

      # The tags pick this job's run, whatever else has been pushed meanwhile.
      - name: Check
        run: |
          code=0
          perfdb check "tags.job=$GITHUB_RUN_ID,tags.setup=$SETUP" --against nightly --format markdown \
            >> "$GITHUB_STEP_SUMMARY" || code=$?
          if [ "$code" = 4 ]; then
            echo "::notice::There is no history to check against yet."
          else
            exit "$code"
          fi

  # One table for all setups, also of those whose job never measured. It needs no GPU.
  status:
    needs: measure
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - *install
      - *pull
      - name: Status
        run: perfdb status nightly --max-age "$MAX_AGE" --format markdown >> "$GITHUB_STEP_SUMMARY"

      # What has been said is remembered, so that a job that is run again repeats
      # nothing, and a failure whose message did not get through is told the next time.
      - name: Recall the alerts
        if: ${{ !cancelled() }}
        uses: actions/cache/restore@v4
        with:
          path: sent.json
          key: perfdb-alerts-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: perfdb-alerts-

      # One message when a series begins to fail or stops running, and one when it recovers. Slack,
      # Mattermost and Google Chat take this JSON; keep the webhook's URL in the secret CHAT_WEBHOOK.
      - name: Alert
        id: alert
        if: ${{ !cancelled() && steps.pull.outcome == 'success' }}
        env:
          WEBHOOK: ${{ secrets.CHAT_WEBHOOK }}
          SENT: sent.json
        run: |
          status() { perfdb status nightly --max-age "$MAX_AGE" --json "$@" || [ $? = 3 ]; }
          { status; status --changed; } | jq -s '
            def fails: . == "regressed" or . == "broken";
            def series: [.name, .model, (select(.gpu) | "\(.gpu_count // "?")× \(.gpu)")] | map(values) | join(", ");
            def why: .reason // "\(.change_pct * 10 | round / 10)% \(.metric) at \(.workload)";
            def commits: if .commit_range then "; commits \(.commit_range)" else "" end;
            def news($text): {key: [series, .engine, .state], text: $text};
            (.[0] | map(select(.state | fails or . == "stale") | news("✗ \(series) is \(.state): \(why)\(commits)"))) +
            (.[1] | map(select(.state == "ok" and (.previous_state | fails)) | news("✓ \(series) has recovered")))
          ' > "$RUNNER_TEMP/news.json"

          [ -f "$SENT" ] || echo '[]' > "$SENT"
          jq --slurpfile sent "$SENT" --arg log "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID" '
            def plain: gsub("&"; "&amp;") | gsub("<"; "&lt;") | gsub(">"; "&gt;") | gsub("@"; "@\u200b");
            map(select(.key | IN($sent[0][].key) | not) | .text | plain)
            | select(length > 0)
            | {text: (. + [$log] | join("\n"))}
          ' "$RUNNER_TEMP/news.json" > "$RUNNER_TEMP/alert.json"
          if [ -s "$RUNNER_TEMP/alert.json" ]; then
            curl -fsS --max-time 30 -H 'Content-Type: application/json' --data-binary "@$RUNNER_TEMP/alert.json" "$WEBHOOK"
          fi
          cp "$RUNNER_TEMP/news.json" "$SENT"

      - name: Remember the alerts
        if: ${{ !cancelled() && steps.alert.outcome == 'success' }}
        uses: actions/cache/save@v4
        with:
          path: sent.json
          key: perfdb-alerts-${{ github.run_id }}-${{ github.run_attempt }}
