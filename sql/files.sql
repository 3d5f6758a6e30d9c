-- How run files become tables. The schema "files" is perfdb's own.

-- Has read_parquet take .Columns by name: a missing column is NULL, an extra one is left out.
-- Long constants are cast from text, which DuckDB reads much faster than SQL.
{{define "by_name"}}
  hive_partitioning = false, filename = true,
  schema = '{ {{- range $i, $column := .Columns}}{{if $i}}, {{end -}}
    {{.Name}}={name: {{.Name}}, type: "{{.Kind}}", default_value: NULL}
    {{- end -}} }'::MAP(VARCHAR, STRUCT(name VARCHAR, type VARCHAR, default_value VARCHAR))
{{end}}

{{define "scan"}}
read_parquet([{{range $i, $file := .Files}}{{if $i}}, {{end}}{{path $file.Path}}{{end}}], {{template "by_name" .}})
{{end}}

-- With the paths as a parameter, DuckDB plans the statement once and not twice.
{{define "scan_given"}}read_parquet(?, {{template "by_name" .}}){{end}}

{{define "file_run_id"}}filename[-24:-9]{{end}}

-- The rows of the results files that the pack does not hold.
{{define "create_loose"}}
CREATE SCHEMA IF NOT EXISTS files;
CREATE OR REPLACE TABLE files.loose (
  {{range .Columns}}"{{.Name}}" {{.Kind}}, {{end}}
  file_stamp BIGINT, first_row BOOLEAN, file_run_id VARCHAR)
{{end}}

{{define "stamp_list"}}('[{{range $i, $file := .}}{{if $i}}, {{end}}{{.Stamp}}{{end}}]'::BIGINT[]){{end}}
{{define "run_id_list"}}('[{{range $i, $file := .}}{{if $i}}, {{end}}{{.RunID}}{{end}}]'::VARCHAR[]){{end}}

-- .Files are read by themselves, and the others from spliced files.
{{define "file_rows"}}
{{if .Files}}
SELECT {{names .Columns}}, {{template "stamp_list" .Files}}[file_index::BIGINT + 1],
  file_row_number = 0, {{template "file_run_id"}}
FROM {{template "scan_given" .}}
{{end}}
{{if and .Files .Spliced}}UNION ALL{{end}}
{{if .Spliced}}
SELECT {{names .Columns}}, {{template "stamp_list" .Spliced}}[splice_file + 1],
  splice_row = 0, {{template "run_id_list" .Spliced}}[splice_file + 1]
FROM {{template "scan_given" spliced .}}
{{end}}
{{end}}

{{define "insert_loose"}}INSERT INTO files.loose {{template "file_rows" .}}{{end}}

{{define "rows_of_files"}}SELECT {{names .Columns}} FROM ({{template "file_rows" .}}) WHERE {{.Where}}{{end}}

-- The files that hold another run than their name says.
{{define "misnamed"}}FROM files.loose WHERE run_id IS DISTINCT FROM file_run_id{{end}}
{{define "misnamed_stamps"}}SELECT list(file_stamp) {{template "misnamed"}}{{end}}

{{define "delete_misnamed"}}DELETE FROM files.loose WHERE file_stamp IN (SELECT file_stamp {{template "misnamed"}}){{end}}

{{define "loose_stamps"}}SELECT list(file_stamp) FROM files.loose WHERE first_row{{end}}

{{define "pack_stamps"}}SELECT list(file_stamp) FROM read_parquet({{path .Pack}}) WHERE first_row{{end}}

-- Sorted so that a filter on the name skips most row groups.
{{define "write_pack"}}
COPY (FROM files.results ORDER BY name, started_at, run_id, point, "repeat")
TO {{quote .Pack}} (FORMAT parquet, ROW_GROUP_SIZE 8192, USE_TMP_FILE false)
{{end}}

-- Decodes every value, and so fails on a damaged page.
{{define "probe_files"}}SELECT max(hash(*COLUMNS(*))) FROM {{template "scan_given" .}}{{end}}
