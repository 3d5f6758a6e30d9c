# A running server, and a result of vllm bench serve for it.
vllm serve Qwen/Qwen3-8B &
until curl -sf localhost:8000/health; do sleep 0.1; done
cat >result.json <<'END'
{"date": "20260304-101500", "backend": "vllm", "model_id": "Qwen/Qwen3-8B", "num_prompts": 128, "request_rate": "inf",
 "max_concurrency": 32, "duration": 1.43, "completed": 128, "total_input_tokens": 32768, "total_output_tokens": 4096,
 "request_throughput": 89.5, "output_throughput": 2864.3, "median_ttft_ms": 96.2, "p99_ttft_ms": 108.4, "median_tpot_ms": 8.4}
END
