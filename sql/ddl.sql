-- What perfdb ddl prints: the tables for other engines, over the same files.

{{define "ddl_columns"}}{{range $i, $column := .Columns}}{{if $i}},{{end}}
  {{.Name}} {{.Kind}}{{end}}
{{end}}

{{define "ddl_runs"}}SELECT {{.RunColumns}}
FROM (SELECT *, row_number() OVER (PARTITION BY run_id ORDER BY point) AS place{{end}}

{{define "ddl_trino"}}{{$schema := printf "%s.%s" .Catalog .Schema}}
-- The tables are external, so dropping one deletes no file. Times are UTC.
-- The view runs rounds them to milliseconds unless the catalog has hive.timestamp-precision=MICROSECONDS.
SET SESSION {{.Catalog}}.timestamp_precision = 'MICROSECONDS';
CREATE SCHEMA IF NOT EXISTS {{$schema}};
{{range .Tables}}
DROP TABLE IF EXISTS {{$schema}}.{{.Name}};
CREATE TABLE {{$schema}}.{{.Name}} ({{template "ddl_columns" .}}) WITH (format = 'PARQUET', external_location = {{quote .Folder}});
{{end}}
CREATE OR REPLACE VIEW {{$schema}}.runs AS
{{template "ddl_runs" .}} FROM {{$schema}}.results) WHERE place = 1;
{{end}}

{{define "ddl_spark"}}{{$schema := .Schema}}
-- The tables are external, so dropping one deletes no file.
CREATE DATABASE IF NOT EXISTS {{$schema}};
{{range .Tables}}
DROP TABLE IF EXISTS {{$schema}}.{{.Name}};
CREATE TABLE {{$schema}}.{{.Name}} ({{template "ddl_columns" .}}) USING parquet LOCATION {{sparkQuote .Folder}};
{{end}}
CREATE OR REPLACE VIEW {{$schema}}.runs AS
{{template "ddl_runs" .}} FROM {{$schema}}.results) WHERE place = 1;
{{end}}

{{define "ddl_duckdb_view"}}FROM read_parquet({{path .Folder}} || '/*.parquet', union_by_name = true, hive_partitioning = false);{{end}}

{{define "ddl_duckdb"}}{{$schema := .Schema}}
CREATE SCHEMA IF NOT EXISTS {{$schema}};
USE {{$schema}};

CREATE OR REPLACE VIEW results AS
{{template "ddl_duckdb_view" index .Tables 0}}

CREATE OR REPLACE VIEW runs AS
{{template "ddl_runs" .}} FROM results) WHERE place = 1;

-- DuckDB refuses a view over an empty folder, and imported runs seldom have these files.
{{- range slice .Tables 1}}
{{- if eq .Name "probes"}}
-- Most warehouses have no probes, so this view does without files. That needs DuckDB 2.0.
CREATE OR REPLACE VIEW {{.Name}} AS
SELECT {{range $i, $column := .Columns}}{{if $i}}, {{end}}{{.Name}}{{end}}
FROM (
  SELECT{{range $i, $column := .Columns}}{{if $i}},{{end}}
    NULL::{{.Kind}} AS {{.Name}}{{end}}
  WHERE false
  UNION ALL BY NAME
  FROM read_parquet({{path .Folder}} || '/*.parquet', allow_empty = true, union_by_name = true, hive_partitioning = false));
{{- else}}
CREATE OR REPLACE VIEW {{.Name}} AS
{{template "ddl_duckdb_view" .}}
{{- end}}
{{end}}
{{end}}
