-- How REFs become rows. .Where is a condition on one row of results.

{{define "run_ids"}}
SELECT run_id, count(*) OVER () FROM results WHERE {{.Where}} GROUP BY run_id
ORDER BY {{if .GuessLast}}max({{template "date_doubt"}}),
  {{end}}{{if .SortBy}}max("{{.SortBy}}") {{.Direction}} NULLS LAST, {{end}}
  max(started_at) DESC NULLS LAST, run_id DESC
{{if .Limit}}LIMIT {{.Limit}}{{end}}
{{end}}

{{define "date_doubt"}}CASE WHEN started_at IS NULL THEN 2 WHEN try(origins['started_at']) = 'file time' THEN 1 ELSE 0 END{{end}}

-- The same for all runs by their dates, which needs no grouping. The parameter is their count.
{{define "newest_run_ids"}}
SELECT run_id, ? FROM runs
ORDER BY {{if .GuessLast}}{{template "date_doubt"}}, {{end}}started_at DESC NULLS LAST, run_id DESC
{{if .Limit}}LIMIT {{.Limit}}{{end}}
{{end}}

-- The same, ranked by the metric .SortBy at each run's best point. A point's value is that of
-- judge.Profile.Center: the mean over its launches of each launch's mean.
{{define "run_ids_by_metric"}}
WITH repeats AS (
  SELECT run_id, workload_id, started_at, CASE WHEN status = 'ok' THEN "{{.SortBy}}" END AS value,
    coalesce(launch_id, CAST("point" AS VARCHAR) || '/' || CAST("repeat" AS VARCHAR)) AS launch
  FROM results WHERE {{.Where}}),
launches AS (
  SELECT run_id, workload_id, max(started_at) AS started_at, {{template "mean"}} AS value
  FROM repeats GROUP BY run_id, workload_id, launch),
workloads AS (
  SELECT run_id, max(started_at) AS started_at, {{template "mean"}} AS value
  FROM launches GROUP BY run_id, workload_id)
SELECT run_id, count(*) OVER () FROM workloads GROUP BY run_id
ORDER BY max(value) {{.Direction}} NULLS LAST, max(started_at) DESC NULLS LAST, run_id DESC
{{if .Limit}}LIMIT {{.Limit}}{{end}}
{{end}}

-- Geometric, or arithmetic where a value has no logarithm.
{{define "mean"}}CASE WHEN min(value) > 0 THEN exp(avg(ln(CASE WHEN value > 0 THEN value END))) ELSE avg(value) END{{end}}

{{define "matching_runs"}}run_id IN (SELECT run_id FROM results WHERE {{.Where}}){{end}}

{{define "rows"}}SELECT {{names .Columns}} FROM results WHERE {{.Where}}{{end}}

{{define "count_rows"}}SELECT count(*) FROM results WHERE {{.Where}}{{end}}

-- In the order of schema.SortResults.
{{define "sorted_rows"}}{{template "rows" .}} ORDER BY started_at NULLS FIRST, run_id, "point", "repeat"{{end}}

-- A row for each run, which ends in a text that the runs of one config share. One config_id may be
-- a true count of GPUs in one run and the first release's miscount in another, which origins tell apart.
{{define "skimmed_runs"}}
SELECT {{names .Columns}},
  concat(config_id, '|', origins['config_id'], '|', origins['gpu_count'], '|', origins['launch_cmd'],
    '|', origins['started_at'])
FROM runs WHERE {{.Where}}
{{end}}

-- For each model, GPU and workload that .Where admits, the runs of its newest .Limit rows.
{{define "recent_runs"}}
SELECT DISTINCT run_id FROM (
  SELECT run_id, row_number() OVER (
    PARTITION BY model, gpu, workload_id
    ORDER BY started_at DESC NULLS LAST, run_id DESC) AS age
  FROM results WHERE {{.Where}}) AS ranked
WHERE age <= {{.Limit}}
{{end}}

{{define "distinct"}}SELECT DISTINCT {{.Expression}} FROM results WHERE {{.Expression}} IS NOT NULL ORDER BY 1{{end}}

{{define "names"}}SELECT DISTINCT name FROM results WHERE name IS NOT NULL ORDER BY name{{end}}

{{define "run_details"}}SELECT {{names .Columns}} FROM {{.Table}} WHERE run_id = ? ORDER BY {{.SortBy}}{{end}}

-- The commonest values of each of .Columns, or the keys of a map.
{{define "values"}}{{range $i, $column := .Columns}}
{{if $i}}UNION ALL{{end}} (
  SELECT {{quote .Name}}, value, count(*) AS uses FROM (
    {{if eq .Kind "MAP(VARCHAR, VARCHAR)"}}SELECT value FROM runs CROSS JOIN unnest(map_keys("{{.Name}}")) AS names(value)
    {{else}}SELECT "{{.Name}}" AS value FROM runs{{end}})
  WHERE value IS NOT NULL GROUP BY value ORDER BY uses DESC, value LIMIT {{$.Limit}})
{{end}}{{end}}

{{define "imported_rows"}}SELECT {{names .Columns}} FROM results WHERE source <> 'perfdb' AND {{.Where}}{{end}}
