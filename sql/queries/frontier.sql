-- The points that no other beats in both output per GPU and speed per user.
SELECT model, gpu, isl, osl, name, concurrency AS c,
  round(user_tok_s, 1) AS per_user, round(tok_s / gpus, 1) AS per_gpu
FROM points
WHERE user_tok_s IS NOT NULL AND gpus IS NOT NULL
QUALIFY tok_s / gpus > coalesce(max(tok_s / gpus) OVER (
  PARTITION BY model, gpu, phase, isl, osl
  ORDER BY user_tok_s DESC, tok_s / gpus DESC, name
  ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0)
ORDER BY model, gpu, isl, osl, user_tok_s
