api: {type: completion, streaming: true}
data:
  type: random
  input_distribution: {mean: 128.0}
  output_distribution: {mean: 100.0}
load:
  type: concurrent
  stages:
  - {concurrency_level: 4, num_requests: 2}
server: {type: vllm, model_name: acme/Tern-8B, base_url: "http://ada:sk-fixture-0004@gpu-1:8000", api_key: sk-fixture-0005}
