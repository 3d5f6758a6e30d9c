-- What the named queries share: one row for each name, setup and workload, with
-- the medians of its rows, so that one lucky run wins nothing. Nor does an
-- imported row whose figures cannot all be true.
{{define "points"}}
CREATE VIEW IF NOT EXISTS points AS
SELECT name, setup_id, workload_id,
  any_value(coalesce(base_model, served_model)) AS model, any_value(results.model) AS checkpoint,
  any_value(quantization) AS quantization, gpu_name(any_value(gpu)) AS gpu, any_value(gpu_count) AS gpus,
  any_value([engine, engine_version, left(engine_commit, 7), image, driver]) AS stack,
  any_value(flags) AS flags, any_value(env) AS env,
  any_value(phase) AS phase, any_value(input_tokens) AS isl, any_value(output_tokens) AS osl,
  any_value(concurrency) AS concurrency, any_value(rate) AS rate,
  count(DISTINCT launch_id) AS launches, median(output_tok_s) AS tok_s, median(user_tok_s) AS user_tok_s,
  median(ttft_p50_ms) AS ttft_p50_ms, median(tpot_p50_ms) AS tpot_p50_ms
FROM results
WHERE status = 'ok' AND phase <> 'prefill' AND output_tok_s > 0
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

-- points, with only the highest load that holds where a sweep has an SLO. package slo has chosen it.
-- held_to is that SLO. The columns slo and offered exist only where some sweep has an SLO, and a rate.
{{define "points_within_slo"}}
CREATE OR REPLACE MACRO points_within_slo() AS TABLE
{{if .HeldLoads}}
WITH held (name, setup_id, workload_id, held_to, held_tok_s, held_user_tok_s) AS (VALUES
  {{range $i, $load := .HeldLoads}}{{if $i}},{{end}}
  ({{quote .Name}}, {{quote .SetupID}}, {{quote .WorkloadID}}, {{quote .SLO}}, {{.TokS}}::DOUBLE, {{.UserTokS}}::DOUBLE){{end}}),
answers AS (
  SELECT points.* REPLACE (held_tok_s AS tok_s, nullif(held_user_tok_s, 0) AS user_tok_s), held_to
  FROM points JOIN held ON coalesce(points.name, '') = held.name
    AND points.setup_id = held.setup_id AND points.workload_id = held.workload_id),
plain AS (
  SELECT *, NULL::VARCHAR AS held_to FROM points
  WHERE {{not .EverySweep}} AND NOT EXISTS (FROM answers a WHERE
    (a.name, a.setup_id, a.phase, a.isl, a.osl) IS NOT DISTINCT FROM
    (points.name, points.setup_id, points.phase, points.isl, points.osl)))
SELECT *, {{if .AnyRate}}rate AS offered, {{end}}held_to AS slo FROM (FROM answers WHERE tok_s > 0 UNION ALL FROM plain)
{{else}}
SELECT *, NULL::VARCHAR AS held_to FROM points WHERE {{not .EverySweep}}
{{end}}
{{end}}
