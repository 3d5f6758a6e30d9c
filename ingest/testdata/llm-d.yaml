version: '0.2'
run:
  time: {start: 2026-03-04T10:15:00Z, duration: PT60.5S}
scenario:
  stack:
  - standardized: {kind: generic, tool: router}
  - standardized:
      kind: inference_engine
      tool: vllm
      tool_version: example.org/vllm:0.11
      replicas: 2
      model: {name: acme/Tern-8B}
      accelerator: {model: H100, count: 4, parallelism: {tp: 4, dp: 1, pp: 1}}
    native:
      args: {--max-num-seqs: 256, --no-enable-prefix-caching: null, --api-key: sk-fixture-0010}
  load:
    standardized:
      tool: vllm-benchmark
      input_seq_len: {value: 1024}
      output_seq_len: {value: 128}
      rate_qps: 10
      concurrency: .inf
results:
  request_performance:
    aggregate:
      requests: {total: 600, failures: 5}
      throughput:
        output_token_rate: {units: tokens/s, mean: 1260.0}
        request_rate: {units: queries/s, mean: 9.8}
      latency:
        time_to_first_token: {units: s, mean: 0.05, p50: 0.045, p99: 0.11}
        time_per_output_token: {units: ms/token, mean: 9.5}
        inter_token_latency: {units: s/token, mean: 0.019}
