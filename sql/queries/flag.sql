-- The effect of one launch flag, among setups that differ in nothing else.
-- $flag: its long name, as max-num-seqs
WITH wanted AS (SELECT replace(ltrim($flag, '-'), '_', '-') AS flag),
settings AS (
  SELECT points.*, coalesce(flags[flag], '(default)') AS value,
    hash(checkpoint, quantization, gpu, gpus, stack, workload_id, list_sort(map_entries(env)),
      list_sort(list_filter(map_entries(flags), lambda entry: entry.key <> flag AND NOT is_plumbing(entry.key)))) AS others
  FROM points, wanted
  WHERE flags IS NOT NULL
)
SELECT model, isl, osl, concurrency AS c, name, value, round(tok_s, 1) AS tok_s,
  round(100 * (settings.tok_s / first_value(settings.tok_s) OVER ordered - 1), 1) AS change_pct,
  round(ttft_p50_ms, 1) AS ttft_p50_ms
FROM settings
WINDOW alike AS (PARTITION BY others),
  ordered AS (PARTITION BY others ORDER BY TRY_CAST(value AS DOUBLE) NULLS FIRST, value, name)
QUALIFY count(DISTINCT value) OVER alike > 1
ORDER BY model, isl, osl, c, others, TRY_CAST(value AS DOUBLE) NULLS FIRST, value, name
