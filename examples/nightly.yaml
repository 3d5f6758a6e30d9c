# A nightly measurement that gates on its own history:
#   perfdb run examples/nightly.yaml
name: nightly
url: http://localhost:8000
check: nightly
tags:
  team: serving

dataset: text
workloads:
  - input_tokens: 1024
    output_tokens: 1024
    concurrency: [1, 16, 128]
  - input_tokens: 8K
    output_tokens: 256
    concurrency: 16
