api: {type: completion, streaming: true}
data:
  type: random
  input_distribution: {min: 16, max: 64, mean: 32, std_dev: 8}
  output_distribution: {min: 4, max: 4, mean: 4, std_dev: 0}
load:
  type: concurrent
  stages:
    - {concurrency_level: 2, num_requests: 2}
