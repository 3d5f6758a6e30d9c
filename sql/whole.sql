-- The runs that pulls have left on their remotes, beside those that are here.

{{define "create_left"}}CREATE OR REPLACE TABLE files.left_runs (pack INTEGER, run_id VARCHAR){{end}}

{{define "insert_left"}}INSERT INTO files.left_runs SELECT ?, unnest(string_split(?, ',')){{end}}

-- A pack may also hold runs that are here, and versions that have given way.
{{define "left_rows"}}{{range $i, $pack := .Packs}}{{if $i}}UNION ALL{{end}}
FROM read_parquet({{path $pack}}, hive_partitioning = false)
WHERE run_id IN (SELECT run_id FROM files.left_runs WHERE pack = {{$i}})
{{end}}{{end}}

{{define "whole_views"}}
DROP VIEW IF EXISTS results_here;
DROP VIEW IF EXISTS runs_here;
ALTER VIEW results RENAME TO results_here;
ALTER VIEW runs RENAME TO runs_here;
CREATE VIEW results AS FROM results_here UNION ALL {{template "left_rows" .}};
CREATE VIEW runs AS FROM runs_here UNION ALL
SELECT DISTINCT ON (run_id) {{names .RunColumns}} FROM ({{template "left_rows" .}})
{{end}}
