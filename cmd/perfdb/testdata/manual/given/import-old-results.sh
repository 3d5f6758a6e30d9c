# Eight nights of vllm bench serve, of which the last three are slower, and a spreadsheet.
day=0
for night in 52be12c:2410 60d41aa:2395 7c09e3b:2422 19f5d70:2404 a3e8b61:2416 8f3a9d1:2105 d27c4e9:2118 4b6f0a2:2096; do
  day=$((day + 1))
  mkdir -p old/nightly
  jq -n --arg date "2026030$day-031700" --argjson speed "${night#*:}" '{
    date: $date, backend: "vllm", model_id: "Qwen/Qwen3-8B", num_prompts: 200, request_rate: "inf", max_concurrency: 32,
    duration: (25600 / $speed), completed: 200, total_input_tokens: 204800, total_output_tokens: 25600,
    request_throughput: ($speed / 128), output_throughput: $speed, median_ttft_ms: 180, median_tpot_ms: (28000 / $speed)
  }' >"old/nightly/${night%:*}.json"
done
cat >sheet.csv <<'END'
Name,GPU,ISL,OSL,Users,Speed,P99 TTFT (s)
tp2,2x H100,1K,128,32,"3,950",0.41
tp4,4x H100,1K,128,32,"5,720",0.29
END
