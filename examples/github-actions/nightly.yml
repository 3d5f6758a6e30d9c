# A nightly gate on a GPU machine that is thrown away afterwards. Its history
# lives in a bucket. Copy this file to .github/workflows/ and fill in env.
name: nightly performance

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  PERFDB_REMOTE: s3://team-bucket/perfdb
  SERVER: vllm serve Qwen/Qwen3-8B --port 8000
  WORKLOAD: --isl 1024 --osl 256 --concurrency 1,16,128

jobs:
  measure:
    runs-on: [self-hosted, linux]
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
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

      # On the first night the bucket is empty, which is no error.
      - name: Pull the history
        env: &bucket
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          AWS_REGION: ${{ vars.AWS_REGION }}
        run: perfdb pull --no-requests

      # With exec, a cancellation reaches perfdb, which keeps the finished points.
      - name: Measure
        run: |
          read -ra workload <<< "$WORKLOAD"
          exec perfdb run --name nightly --tag "job=$GITHUB_RUN_ID" --start "$SERVER" "${workload[@]}"

      # Before the gate, and after a failure or a cancellation too: the machine is about to go.
      - name: Push
        if: always() && steps.install.outcome == 'success'
        env: *bucket
        run: perfdb push

      # The tag picks this job's run, whatever else has been pushed meanwhile.
      - name: Check
        run: |
          code=0
          perfdb check "tags.job=$GITHUB_RUN_ID" --against nightly --format markdown >> "$GITHUB_STEP_SUMMARY" || code=$?
          if [ "$code" = 4 ]; then
            echo "::notice::There is no history to check against yet."
          else
            exit "$code"
          fi
