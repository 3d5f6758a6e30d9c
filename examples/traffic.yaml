# Chat traffic that rises and falls, behind 20 system prompts:
#   perfdb run examples/traffic.yaml
name: traffic
api: chat
dataset: text
input_tokens: lognormal:2000:900:600..8K
output_tokens: normal:300:100:16..1024
prefix_tokens: 512
prefix_groups: 20
arrival: gamma
burstiness: 0.5
slo: [ttft_p99_ms<=800, tpot_p50_ms<=40]

workloads:
  - {rate: 2, duration: 1m}
  - {rate: 10, duration: 5m}
  - {rate: 2, duration: 1m}
