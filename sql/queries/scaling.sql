-- How the best throughput grows with the number of GPUs; 100% is linear from the fewest.
WITH best AS (
  FROM points WHERE gpus IS NOT NULL
  QUALIFY row_number() OVER (
    PARTITION BY model, quantization, gpu, phase, isl, osl, gpus ORDER BY tok_s DESC, name, workload_id) = 1
)
SELECT model, gpu, isl, osl, gpus, name, round(tok_s, 1) AS tok_s,
  round(100 * (best.tok_s / gpus) / first_value(best.tok_s / gpus) OVER (alike ORDER BY gpus), 1) AS linear_pct,
  concurrency AS c, rate
FROM best
WINDOW alike AS (PARTITION BY model, quantization, gpu, phase, isl, osl)
QUALIFY count(*) OVER alike > 1
ORDER BY model, quantization, gpu, phase, isl, osl, gpus
