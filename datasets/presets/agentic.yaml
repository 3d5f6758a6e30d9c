# Coding agents: a long context, to which each tool's result adds a little. The
# lengths are those of the example in inference-perf's guide to conversation_replay.
# A conversation reaches about 110K tokens. The time that a tool takes and the
# loads are perfdb's own.
api: chat
turns: normal:38:6:25..57
prefix_tokens: 8359
context_tokens: normal:14000:15000:5000..45000
input_tokens: lognormal:1652:3000:64..24000
output_tokens: lognormal:585:400:62..3600
think_time: lognormal:1s:2s:0s..30s
concurrency: [4, 16, 64]
duration: 3m
