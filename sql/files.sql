-- How run files become tables. The schema "files" is perfdb's own.

-- Reads .Files by column name: a missing column is NULL, an extra one is left out.
{{define "scan"}}
read_parquet([{{range $i, $file := .Files}}{{if $i}}, {{end}}{{path $file.Path}}{{end}}],
  hive_partitioning = false, filename = true,
  schema = MAP { {{range .Columns}}{{quote .Name}}: {name: {{quote .Name}}, type: {{quote .Kind}}, default_value: NULL}, {{end}} })
{{end}}

{{define "file_run_id"}}filename[-24:-9]{{end}}

-- The rows of the results files that the pack does not hold.
{{define "create_loose"}}
CREATE SCHEMA IF NOT EXISTS files;
CREATE OR REPLACE TABLE files.loose (
  {{range .Columns}}"{{.Name}}" {{.Kind}}, {{end}}
  file_stamp BIGINT, first_row BOOLEAN, file_run_id VARCHAR)
{{end}}

{{define "insert_loose"}}
INSERT INTO files.loose
SELECT {{names .Columns}},
  [{{range .Files}}{{.Stamp}}, {{end}}][file_index::BIGINT + 1],
  file_row_number = 0,
  {{template "file_run_id"}}
FROM {{template "scan" .}}
{{end}}

-- Drops the files that hold another run than their name says, and lists them.
{{define "delete_misnamed"}}
DELETE FROM files.loose
WHERE file_stamp IN (SELECT file_stamp FROM files.loose WHERE run_id IS DISTINCT FROM file_run_id)
RETURNING file_stamp
{{end}}

{{define "loose_stamps"}}SELECT file_stamp FROM files.loose WHERE first_row{{end}}

{{define "pack_stamps"}}SELECT file_stamp FROM read_parquet({{path .Pack}}) WHERE first_row{{end}}

-- Sorted so that a filter on the name skips most row groups.
{{define "write_pack"}}
COPY (FROM files.results ORDER BY name, started_at, run_id, point, "repeat")
TO {{quote .Pack}} (FORMAT parquet, ROW_GROUP_SIZE 8192, USE_TMP_FILE false)
{{end}}

-- Decodes every value, and so fails on a damaged page.
{{define "probe_files"}}SELECT max(hash(*COLUMNS(*))) FROM {{template "scan" .}}{{end}}
{{define "probe_pack"}}SELECT max(hash(*COLUMNS(*))) FROM read_parquet({{path .Pack}}){{end}}
