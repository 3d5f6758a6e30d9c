# Six setups, three launches each. The command stays on the command line,
# because nothing in a spec is executed:
#   perfdb run examples/sweep.yaml \
#     --start 'vllm serve Qwen/Qwen3-8B --max-num-seqs {seqs} --kv-cache-dtype {kv}'
name: batching
sweep:
  seqs: [128, 256, 512]
  kv: [auto, fp8]
repeat: 3

input_tokens: 128
output_tokens: 2048
concurrency: 512
