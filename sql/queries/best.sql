-- The setup with the most output per GPU, for each model, GPU and pair of lengths.
SELECT model, gpu, isl, osl, name, concurrency AS c, round(tok_s, 1) AS tok_s, round(tok_s / gpus, 1) AS per_gpu
FROM points
QUALIFY row_number() OVER (
  PARTITION BY model, gpu, phase, isl, osl
  ORDER BY points.tok_s / gpus DESC NULLS LAST, points.tok_s DESC, name) = 1
ORDER BY model, gpu, isl, osl
