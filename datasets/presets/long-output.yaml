# Short prompts and long replies, so that decoding is nearly all of the work.
input_tokens: 128
output_tokens: 2048
concurrency: [1, 4, 16, 64, 256]
