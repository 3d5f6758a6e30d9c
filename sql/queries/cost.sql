-- The cost of a million output tokens at each setup's best load, cheapest first.
-- $price: the price of one GPU for an hour, as 2.50
SELECT model, gpu, isl, osl, name, concurrency AS c, round(user_tok_s, 1) AS per_user,
  round($price::DOUBLE * gpus / (tok_s * 3600) * 1e6, 4) AS per_million
FROM points
WHERE gpus IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY setup_id, name, phase, isl, osl ORDER BY tok_s DESC) = 1
ORDER BY model, isl, osl, gpus / tok_s, name
