-- How REFs become rows. .Where is a condition on one row of results.

{{define "run_ids"}}
SELECT run_id FROM results WHERE {{.Where}} GROUP BY run_id
ORDER BY {{if .SortBy}}max("{{.SortBy}}") {{.Direction}} NULLS LAST, {{end}}
  max(started_at) DESC NULLS LAST, run_id DESC
{{end}}

{{define "matching_runs"}}run_id IN (SELECT run_id FROM results WHERE {{.Where}}){{end}}

{{define "rows"}}SELECT {{names .Columns}} FROM results WHERE {{.Where}}{{end}}

-- For each model, GPU and workload that .Where admits, the runs of its newest .Limit rows.
{{define "recent_runs"}}
SELECT DISTINCT run_id FROM (
  SELECT run_id, row_number() OVER (
    PARTITION BY model, gpu, workload_id
    ORDER BY started_at DESC NULLS LAST, run_id DESC) AS age
  FROM results WHERE {{.Where}}) AS ranked
WHERE age <= {{.Limit}}
{{end}}

{{define "names"}}SELECT DISTINCT name FROM results WHERE name IS NOT NULL ORDER BY name{{end}}

{{define "run_details"}}SELECT {{names .Columns}} FROM {{.Table}} WHERE run_id = ? ORDER BY point, "repeat", {{.SortBy}}{{end}}
