-- The tables that users see.

-- .Stale are the stamps of packed files that have since changed or gone.
{{define "packed_rows"}}
FROM read_parquet({{path .Pack}}, hive_partitioning = false)
{{if .Stale}}WHERE file_stamp NOT IN (
  SELECT unnest('[{{range $i, $stamp := .Stale}}{{if $i}}, {{end}}{{$stamp}}{{end}}]'::BIGINT[])){{end}}
{{end}}

-- results does not read files.results, since each layer of so many columns slows every query.
{{define "results_views"}}
CREATE OR REPLACE VIEW results AS
SELECT * EXCLUDE (file_stamp, first_row, file_run_id) FROM files.loose
{{if .Pack}}UNION ALL SELECT * EXCLUDE (file_stamp, first_row) {{template "packed_rows" .}}{{end}};

CREATE OR REPLACE VIEW files.results AS
SELECT * EXCLUDE (file_run_id) FROM files.loose
{{if .Pack}}UNION ALL {{template "packed_rows" .}}{{end}};

CREATE OR REPLACE VIEW runs AS SELECT {{names .RunColumns}} FROM files.results WHERE first_row
{{end}}

-- requests, samples and probes. With run_id taken from the file's name, a filter on it skips files.
{{define "detail_view"}}
CREATE OR REPLACE VIEW {{.Table}} AS
{{if .Files}}
SELECT * EXCLUDE (filename) REPLACE ({{template "file_run_id"}} AS run_id) FROM {{template "scan" .}}
{{else}}
SELECT {{range .Columns}}NULL::{{.Kind}} AS "{{.Name}}", {{end}} WHERE false
{{end}}
{{end}}
