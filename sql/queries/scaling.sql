-- How the best throughput grows with the number of GPUs; 100% is linear from the fewest.
WITH best AS (
  SELECT model, quantization, gpu, phase, isl, osl, gpus, arg_max(name, tok_s) AS name, max(tok_s) AS tok_s
  FROM points WHERE gpus IS NOT NULL
  GROUP BY model, quantization, gpu, phase, isl, osl, gpus
)
SELECT model, gpu, isl, osl, gpus, name, round(tok_s, 1) AS tok_s,
  round(100 * (best.tok_s / gpus) / first_value(best.tok_s / gpus) OVER (alike ORDER BY gpus), 1) AS linear_pct
FROM best
WINDOW alike AS (PARTITION BY model, quantization, gpu, phase, isl, osl)
QUALIFY count(*) OVER alike > 1
ORDER BY model, quantization, gpu, phase, isl, osl, gpus
