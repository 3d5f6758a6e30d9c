-- The setup with the most output per GPU within its SLO, for each model, GPU and pair of lengths.
-- [slo]: the limits to hold every setup to, as 'ttft_p99_ms<=500'; by default each run's own, if it has any
SELECT model, gpu, isl, osl, COLUMNS('^(name|offered|slo)$'), concurrency AS c,
  round(tok_s, 1) AS tok_s, round(tok_s / gpus, 1) AS per_gpu
FROM points_within_slo() AS points
QUALIFY row_number() OVER (
  PARTITION BY model, gpu, phase, isl, osl, held_to
  ORDER BY points.tok_s / gpus DESC NULLS LAST, points.tok_s DESC, name) = 1
ORDER BY model, gpu, isl, osl, held_to
