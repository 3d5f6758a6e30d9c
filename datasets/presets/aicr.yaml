# The load of aicr's inference-perf check. Its newer releases offer 256 streams
# a GPU: add --concurrency-per-gpu 256 to match them.
api: chat
input_tokens: 128
output_tokens: 128
concurrency_per_gpu: 16
