-- The setup with the most output per GPU within its SLO, for each model, GPU and pair of lengths.
-- [slo]: the limits to hold every setup to, as 'ttft_p99_ms<=500'; by default each run's own, if it has any
WITH setups AS (
  SELECT setup_id, any_value(engine) AS engine, any_value(engine_version) AS version,
    any_value(quantization) AS weights, any_value(tp) AS tp,
    any_value(map_concat(flags, env)) FILTER (flags IS NOT NULL OR env IS NOT NULL) AS settings
  FROM runs GROUP BY setup_id
),
winners AS (
  -- Its rivals are the settings of the other setups on its engine.
  SELECT *, list(DISTINCT settings) FILTER (settings IS NOT NULL) OVER (
      PARTITION BY model, gpu, phase, isl, osl, held_to, engine) AS rivals
  FROM points_within_slo() AS points LEFT JOIN setups USING (setup_id)
  QUALIFY row_number() OVER (
    PARTITION BY model, gpu, phase, isl, osl, held_to
    ORDER BY points.tok_s / gpus DESC NULLS LAST, points.tok_s DESC, name, setup_id) = 1
),
described AS (
  SELECT *, [key || '=' || coalesce(settings[key], '(default)')
    FOR key IN list_sort(list_distinct(flatten([map_keys(rival) FOR rival IN rivals])))
    IF settings IS NOT NULL AND NOT is_plumbing(key) AND (key <> 'tensor-parallel-size' OR tp IS NULL)
      AND list_bool_or([rival[key] IS DISTINCT FROM settings[key] FOR rival IN rivals])] AS differences
  FROM winners
)
SELECT model, gpu, isl, osl, COLUMNS('^(name|offered|slo)$'), concurrency AS c,
  round(tok_s, 1) AS tok_s, round(tok_s / gpus, 1) AS per_gpu, gpus,
  nullif(concat_ws(' ', engine, version, weights, 'tp' || tp, nullif(array_to_string(differences[:4], ' '), ''),
    CASE WHEN len(differences) > 4 THEN 'and ' || (len(differences) - 4) || ' more' END), '') AS setup,
  setup_id
FROM described
ORDER BY model, gpu, isl, osl, held_to
