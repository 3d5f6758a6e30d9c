-- The effect of one launch flag, among setups that differ in nothing else.
-- $flag: its long name, as max-num-seqs
WITH spelt AS (SELECT lower(replace(ltrim($flag, '-'), '_', '-')) AS flag),
wanted AS (
  SELECT coalesce(MAP {'tp': 'tensor-parallel-size', 'dp': 'data-parallel-size', 'pp': 'pipeline-parallel-size'}[flag],
    flag) AS flag FROM spelt
),
-- These flags also have a column, which an import may know without any flags.
columned AS (
  SELECT *, flag LIKE '%-parallel-size' AS changes_gpus, MAP {
      'tensor-parallel-size': tp::VARCHAR, 'data-parallel-size': dp::VARCHAR,
      'pipeline-parallel-size': pp::VARCHAR, 'quantization': quantization} AS columns
  FROM points, wanted
),
settings AS (
  SELECT *, coalesce(flags[flag], columns[flag], '(default)') AS value,
    hash(checkpoint, gpu, CASE WHEN NOT changes_gpus THEN gpus END, stack, workload_id, list_sort(map_entries(env)),
      list_filter(map_entries(columns), lambda entry: entry.key <> flag),
      list_sort(list_filter(map_entries(flags), lambda entry: entry.key <> flag AND NOT is_plumbing(entry.key)))) AS others
  FROM columned
  WHERE flags IS NOT NULL OR columns[flag] IS NOT NULL
)
SELECT model, isl, osl, concurrency AS c, name, value, round(tok_s, 1) AS tok_s,
  round(100 * (settings.tok_s / first_value(settings.tok_s) OVER ordered - 1), 1) AS change_pct,
  round(ttft_p50_ms, 1) AS ttft_p50_ms, gpu, gpus, round(settings.tok_s / gpus, 1) AS per_gpu
FROM settings
WINDOW alike AS (PARTITION BY others),
  ordered AS (PARTITION BY others ORDER BY TRY_CAST(value AS DOUBLE) NULLS FIRST, value, name)
QUALIFY count(DISTINCT value) OVER alike > 1
ORDER BY model, gpu, isl, osl, c, others, TRY_CAST(value AS DOUBLE) NULLS FIRST, value, name
