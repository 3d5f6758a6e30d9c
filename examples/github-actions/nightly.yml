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

env:
  PERFDB_REMOTE: s3://team-bucket/perfdb
  WORKLOAD: --isl 1024 --osl 256 --concurrency 1,16,128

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

      # On the first night the bucket is empty or the folder absent, which is no error.
      - &pull
        name: Pull the history
        id: pull
        env: &bucket
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          AWS_REGION: ${{ vars.AWS_REGION }}
        run: perfdb pull --no-requests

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
        run: perfdb status nightly --max-age 12h --format markdown >> "$GITHUB_STEP_SUMMARY"

      # One message when a series begins to fail, and one when it recovers. Slack, Mattermost
      # and Google Chat take this JSON; keep the webhook's URL in the secret CHAT_WEBHOOK.
      - name: Alert
        if: ${{ !cancelled() && steps.pull.outcome == 'success' }}
        env:
          WEBHOOK: ${{ secrets.CHAT_WEBHOOK }}
        run: |
          perfdb status nightly --max-age 12h --changed --json > "$RUNNER_TEMP/changed.json" || [ $? = 3 ]
          jq --arg log "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID" '
            def fails: . == "regressed" or . == "broken";
            def series: [.name, .model, (select(.gpu) | "\(.gpu_count // "?")× \(.gpu)")] | map(values) | join(", ");
            def why: if .change_pct then "\(.change_pct * 10 | round / 10)% \(.metric) at \(.workload)" else .reason end;
            def commits: if .commit_range then "; commits \(.commit_range)" else "" end;
            def plain: gsub("&"; "&amp;") | gsub("<"; "&lt;") | gsub(">"; "&gt;") | gsub("@"; "@\u200b");
            map(
              if .state | fails then "✗ \(series) is \(.state): \(why)\(commits)"
              elif .previous_state | fails then "✓ \(series) has recovered"
              else empty end | plain)
            | select(length > 0)
            | {text: (. + [$log] | join("\n"))}
          ' "$RUNNER_TEMP/changed.json" > "$RUNNER_TEMP/alert.json"
          if [ -s "$RUNNER_TEMP/alert.json" ]; then
            curl -fsS --max-time 30 -H 'Content-Type: application/json' --data-binary "@$RUNNER_TEMP/alert.json" "$WEBHOOK"
          fi
