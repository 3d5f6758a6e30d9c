-- The setup with the most output per GPU, for each model, GPU and pair of lengths.
WITH points AS (
  SELECT coalesce(base_model, served_model) AS model, gpu, phase, input_tokens, output_tokens,
    arg_max(name, (started_at, run_id)) AS name, any_value(gpu_count) AS gpus, any_value(concurrency) AS concurrency,
    median(output_tok_s) AS tok_s, median(output_tok_s_per_gpu) AS tok_s_per_gpu
  FROM results
  WHERE status = 'ok' AND phase <> 'prefill' AND output_tok_s IS NOT NULL
  -- The median of a setup's runs, so that one lucky run does not win.
  GROUP BY 1, 2, 3, 4, 5, setup_id, workload_id, CASE WHEN launch_cmd IS NULL THEN name END
)
SELECT model, gpu, input_tokens AS isl, output_tokens AS osl, name, concurrency AS c,
  round(tok_s, 1) AS tok_s, round(tok_s_per_gpu, 1) AS per_gpu
FROM points
QUALIFY row_number() OVER (
  PARTITION BY model, gpu, phase, input_tokens, output_tokens
  ORDER BY tok_s_per_gpu DESC NULLS LAST, tok_s DESC, name) = 1
ORDER BY model, gpu, isl, osl
