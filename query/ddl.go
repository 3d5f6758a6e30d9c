package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"perfdb/internal/text/lazy"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// DDLOptions say where the tables' files are, and which engine is to read them.
type DDLOptions struct {
	Dialect  string // trino, spark or duckdb
	Location string // of the table folders, as the engine takes it
	Catalog  string // Trino's; the default is hive
	Schema   string // the default is perfdb
}

type ddlDialect struct {
	nameQuote string
	types     map[schema.Kind]string // where they differ from DuckDB's
}

var ddlDialects = map[string]ddlDialect{
	"duckdb": {nameQuote: `"`},
	"trino": {`"`, map[schema.Kind]string{
		schema.Time: "TIMESTAMP(6)",
		schema.List: "ARRAY(VARCHAR)", schema.IntList: "ARRAY(BIGINT)", schema.FloatList: "ARRAY(DOUBLE)",
	}},
	"spark": {"`", map[schema.Kind]string{
		schema.Text: "STRING", schema.Time: "TIMESTAMP", schema.Map: "MAP<STRING, STRING>",
		schema.List: "ARRAY<STRING>", schema.IntList: "ARRAY<BIGINT>", schema.FloatList: "ARRAY<DOUBLE>",
	}},
}

var plainName = lazy.MustCompile(`^[A-Za-z_]\w*$`)

// ddlData is what the templates in sql/ddl.sql may refer to.
type ddlData struct {
	DDLOptions
	Tables     []ddlTable
	RunColumns string
}

type ddlTable struct {
	Name, Folder string
	Columns      []columnType
}

// DDL returns the statements that define results, runs, requests, samples and probes
// over a warehouse's folder or a bucket. They can be run again after an upgrade.
func DDL(options DDLOptions) (string, error) {
	dialect, ok := ddlDialects[options.Dialect]
	if !ok {
		return "", fmt.Errorf("there is no dialect %q; choose one of %s", options.Dialect, strings.Join(slices.Sorted(maps.Keys(ddlDialects)), ", "))
	}
	options.Catalog, options.Schema = cmp.Or(options.Catalog, defaultCatalog), cmp.Or(options.Schema, defaultSchema)
	for _, name := range []string{options.Catalog, options.Schema} {
		if !plainName.MatchString(name) {
			return "", fmt.Errorf("%q cannot name a catalog or schema; use letters, digits and _", name)
		}
	}
	data := ddlData{DDLOptions: options}
	for _, name := range store.Tables {
		data.Tables = append(data.Tables, ddlTable{name, strings.TrimRight(options.Location, "/") + "/" + name, dialect.spell(tableColumns[name])})
	}
	var names []string
	for _, column := range dialect.spell(runColumns()) {
		names = append(names, column.Name)
	}
	data.RunColumns = strings.Join(names, ", ")
	var text strings.Builder
	err := statements().ExecuteTemplate(&text, "ddl_"+options.Dialect, data)
	return strings.TrimSpace(text.String()) + "\n", err
}

func (d ddlDialect) spell(columns []columnType) []columnType {
	spelt := make([]columnType, len(columns))
	for i, column := range columns {
		spelt[i] = columnType{Name: d.nameQuote + column.Name + d.nameQuote, Kind: cmp.Or(d.types[schema.Kind(column.Kind)], column.Kind)}
	}
	return spelt
}

// Spark reads two quotes in a row as two strings.
var sparkSyntax = strings.NewReplacer(`\`, `\\`, "'", `\'`)

func quoteForSpark(text string) string { return "'" + sparkSyntax.Replace(text) + "'" }
