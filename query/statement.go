package query

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"

	"perfdb/internal/warehouse/splice"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
	sqlfiles "perfdb/sql"
)

// statementData is what the templates in sql/ may refer to.
type statementData struct {
	Table      string
	Columns    []columnType
	RunColumns []columnType
	Files      []store.File
	Spliced    []store.File // by their number in spliced files
	Pack       string
	Packs      []string
	Stale      []int64
	Patterns   []string
	GPUNames   map[string]string // by spelling
	HeldLoads  []heldLoad
	AnyRate    bool // among HeldLoads
	EverySweep bool // has an SLO

	BrokenRuns, BrokenSetups []string // by id

	Expression string
	Where      string
	SortBy     string
	Direction  string
	GuessLast  bool
	Limit      int
}

type columnType struct {
	Name  string
	Kind  string
	group string
}

var tableColumns = map[string][]columnType{
	schema.Results.Name:  columnsOf(schema.Results),
	schema.Requests.Name: columnsOf(schema.Requests),
	schema.Samples.Name:  columnsOf(schema.Samples),
	schema.Probes.Name:   columnsOf(schema.Probes),
}

var (
	results       = schema.Results.Name
	resultColumns = tableColumns[results]
)

func columnsOf[T any](table schema.Table[T]) []columnType {
	columns := make([]columnType, len(table.Columns))
	for i, column := range table.Columns {
		columns[i] = columnType{column.Name, string(column.Kind), column.Group}
	}
	return columns
}

var statements = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{"quote": quote, "path": quotePath, "names": quoteNames, "sparkQuote": quoteForSpark, "spliced": withSpliceColumns}
	return template.Must(template.New("").Funcs(functions).ParseFS(sqlfiles.Files, "*.sql"))
})

// statement fills one of the embedded templates. It panics on a fault in them.
func statement(name string, data statementData) string {
	var text strings.Builder
	if err := statements().ExecuteTemplate(&text, name, data); err != nil {
		panic(fmt.Sprintf("query: %v", err))
	}
	return text.String()
}

// withSpliceColumns makes the columns those of a spliced file.
func withSpliceColumns(data statementData) statementData {
	kind := string(schema.Int)
	data.Columns = append(slices.Clip(data.Columns), columnType{Name: splice.FileColumn, Kind: kind}, columnType{Name: splice.RowColumn, Kind: kind})
	return data
}

func quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

var globSyntax = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// quotePath quotes a path for DuckDB's readers, which take it for a pattern.
func quotePath(path string) string {
	return quote(globSyntax.Replace(path))
}

// patternsOf gives the paths of files for a parameter of such a reader.
func patternsOf(files []store.File) []string {
	patterns := make([]string, len(files))
	for i, file := range files {
		patterns[i] = globSyntax.Replace(file.Path)
	}
	return patterns
}

func quoteNames(columns []columnType) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = `"` + column.Name + `"`
	}
	return strings.Join(names, ", ")
}
