# Prompt speed by context length, then sustained decoding by context and streams.
# 251K is the longest context that leaves a 256K model room for the output.
workloads:
  - phase: prefill
    input_tokens: [8K, 16K, 32K, 64K, 128K, 251K, 256K]
  - phase: decode
    input_tokens: [8K, 16K, 32K, 64K, 128K, 251K]
    output_tokens: 4096
    concurrency: [1, 2, 4, 8, 16, 32, 64, 128]
    duration: 30s
