# People in a chat. The lengths are those of vLLM's multi-turn benchmark
# (benchmarks/multi_turn/generate_multi_turn.json), whose 12 to 18 messages are
# 6 to 9 turns. The think time and the loads are perfdb's own.
api: chat
turns: 6..9
prefix_tokens: 500
context_tokens: lognormal:1000:620:1..5000
input_tokens: 120..160
output_tokens: 80..120
think_time: 1s..3s
concurrency: [4, 16, 64, 256]
duration: 1m
