-- The cost of a million output tokens at each setup's best load within its SLO, cheapest first.
-- $price: the price of one GPU for an hour, as 2.50
-- [slo]: the limits to hold every setup to, as 'ttft_p99_ms<=500'; by default each run's own, if it has any
SELECT model, gpu, isl, osl, COLUMNS('^(name|offered|slo)$'), concurrency AS c, round(user_tok_s, 1) AS per_user,
  round($price::DOUBLE * gpus / (tok_s * 3600) * 1e6, 4) AS per_million
FROM points_within_slo()
WHERE gpus IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY setup_id, name, phase, isl, osl, held_to ORDER BY tok_s DESC) = 1
ORDER BY model, isl, osl, held_to, gpus / tok_s, name
