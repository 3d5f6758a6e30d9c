# An inference-perf config for `scripts/cpu-vllm serve`. Both tools take it as it is:
#   perfdb run examples/inference-perf-config.yml
#   inference-perf --config_file examples/inference-perf-config.yml
load:
  type: concurrent
  num_workers: 1
  stages:
    - concurrency_level: 8
      num_requests: 96
api:
  type: completion
  streaming: true
server:
  type: vllm
  model_name: tiny
  base_url: http://127.0.0.1:8000
  ignore_eos: true
tokenizer:
  pretrained_model_name_or_path: ./tiny # a link to ~/.cache/perfdb-engines/tiny; perfdb needs none
data:
  type: random
  input_distribution: {min: 128, max: 128, mean: 128, std_dev: 0}
  output_distribution: {min: 128, max: 128, mean: 128, std_dev: 0}
report:
  request_lifecycle:
    use_server_output_tokens: true
