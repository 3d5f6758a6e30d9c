-- What the named queries share: one row for each name, setup and workload, with
-- the medians of its rows, so that one lucky run wins nothing. Nor does an
-- imported row whose figures cannot all be true.
{{define "points"}}
CREATE VIEW IF NOT EXISTS points AS
SELECT {{template "point_columns"}}, median(ttft_p50_ms) AS ttft_p50_ms, median(tpot_p50_ms) AS tpot_p50_ms,
  {{range .Columns}}{{if not (eq .Name "user_tok_s" "ttft_p50_ms" "tpot_p50_ms")}}median({{.Name}}) AS {{.Name}},
  {{end}}{{end -}}
  any_value(input_tokens) AS input_tokens, any_value(output_tokens) AS output_tokens, any_value(gpu_count) AS gpu_count,
  any_value(engine) AS engine, any_value(tp) AS tp, any_value(dp) AS dp, any_value(pp) AS pp
{{template "point_rows" "results"}}
{{end}}

{{define "points_of"}}SELECT {{template "point_columns"}} {{template "point_rows" .}}{{end}}

{{define "point_columns"}}
name, setup_id, workload_id,
  any_value(coalesce(base_model, served_model)) AS model, any_value(results.model) AS checkpoint,
  any_value(quantization) AS quantization, gpu_name(any_value(gpu)) AS gpu, any_value(gpu_count) AS gpus,
  any_value([engine, engine_version, left(engine_commit, 7), image, driver]) AS stack,
  any_value(flags) AS flags, any_value(env) AS env,
  any_value(phase) AS phase, any_value(input_tokens) AS isl, any_value(output_tokens) AS osl,
  any_value(concurrency) AS concurrency, any_value(rate) AS rate,
  count(DISTINCT launch_id) AS launches, median(output_tok_s) AS tok_s, median(user_tok_s) AS user_tok_s
{{end}}

{{define "point_rows"}}
FROM {{.}} AS results
WHERE status = 'ok' AND phase <> 'prefill' AND output_tok_s > 0 AND {{template "is_sound"}}
  AND NOT coalesce(contains(array_to_string(warnings, ' '), 'its figures contradict each other'), false)
GROUP BY name, setup_id, workload_id
{{end}}

-- Whether a flag says where a server runs, and not how fast.
{{define "is_plumbing"}}
CREATE MACRO IF NOT EXISTS is_plumbing(flag) AS {{range .Patterns}}flag GLOB {{quote .}} OR {{end}}false
{{end}}

-- The one name of a GPU that the warehouse spells in several ways.
{{define "gpu_name"}}
CREATE OR REPLACE MACRO gpu_name(spelling) AS
CASE WHEN spelling IS NULL THEN NULL
{{range $spelling, $name := .GPUNames}}  WHEN spelling = {{quote $spelling}} THEN {{quote $name}}
{{end}}  ELSE spelling END
{{end}}

{{define "is_counted"}}lower(trim(tags['baseline'])) IS DISTINCT FROM 'exclude'{{end}}

-- Whether a run's speed counts for nothing. One that was not probed is no way in for a setup that only ever broke.
{{define "broken_answers"}}
CREATE OR REPLACE MACRO broken_answers(run, setup) AS
  {{if .BrokenRuns}}run IN ({{template "texts" .BrokenRuns}}){{else}}false{{end}}
  {{if .BrokenSetups}}OR coalesce(setup IN ({{template "texts" .BrokenSetups}}), false){{end}}
{{end}}

{{define "broken_setups"}}
SELECT setup_id FROM results WHERE probe_bad_replies IS NOT NULL AND setup_id IS NOT NULL
GROUP BY setup_id HAVING bool_and(run_id IN ({{template "texts" .BrokenRuns}}))
{{end}}

{{define "texts"}}{{range $i, $text := .}}{{if $i}}, {{end}}{{quote $text}}{{end}}{{end}}

{{define "is_sound"}}NOT broken_answers(run_id, setup_id){{end}}

{{define "has_slo"}}coalesce(regexp_matches(spec, '"slo":\s*\[?\s*"'), false){{end}}

-- What each name and config delivers now. A sweep with an SLO has its row of perfdb capacity, and
-- held_to is that SLO. Any other has its points: on the newest software, and since a run was accepted.
-- The columns slo and offered exist only where some sweep has an SLO, and a rate.
{{define "points_within_slo"}}
CREATE OR REPLACE MACRO points_within_slo() AS TABLE
WITH counted AS (
  FROM results WHERE status = 'ok' AND {{template "is_counted"}} AND {{template "is_sound"}}
  WINDOW config AS (PARTITION BY name, config_id, phase, input_tokens, output_tokens),
    setup AS (PARTITION BY name, setup_id, phase, input_tokens, output_tokens),
    one_load AS (PARTITION BY name, setup_id, workload_id)
  -- The runs of one table or folder have no order.
  QUALIFY coalesce(max(started_at) OVER setup >= max(started_at - INTERVAL 1 MINUTE) OVER config, true)
    AND coalesce(started_at >= max(started_at) FILTER (lower(trim(tags['baseline'])) = 'accept') OVER one_load, true)),
unbound AS (FROM counted WHERE {{not .EverySweep}} AND NOT {{template "has_slo"}}),
plain AS (
  SELECT name, setup_id, model, gpu, gpus, phase, isl, osl, concurrency, rate, tok_s, user_tok_s, NULL::VARCHAR AS held_to
  FROM ({{template "points_of" "unbound"}}))
{{if .HeldLoads}},
held (name, setup_id, model, gpu, gpus, phase, isl, osl, concurrency, rate, tok_s, user_tok_s, held_to) AS (VALUES
  {{range $i, $load := .HeldLoads}}{{if $i}},{{end}}
  ({{quote .Name}}, {{quote .SetupID}}, {{quote .Model}}, {{quote .GPU}}, {{.GPUs}}::INTEGER, {{quote .Phase}},
    {{.Input}}::INTEGER, {{.Output}}::INTEGER, {{.Concurrency}}::INTEGER, {{.Rate}}::DOUBLE,
    {{.TokS}}::DOUBLE, {{.UserTokS}}::DOUBLE, {{quote .SLO}}){{end}})
SELECT *, {{if .AnyRate}}rate AS offered, {{end}}held_to AS slo FROM (
  SELECT * REPLACE (nullif(model, '') AS model, gpu_name(nullif(gpu, '')) AS gpu) FROM held WHERE tok_s > 0
  UNION ALL
  FROM plain WHERE NOT EXISTS (FROM held WHERE
    (held.name, held.setup_id, held.phase, held.isl, held.osl) IS NOT DISTINCT FROM
    (plain.name, plain.setup_id, plain.phase, plain.isl, plain.osl)))
{{else}}
FROM plain
{{end}}
{{end}}
