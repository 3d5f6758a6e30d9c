package query

import (
	"context"
	"database/sql"
	"iter"
	"slices"
	"strings"

	"perfdb/internal/text/lazy"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// Rows is the answer to a query. It must be closed before the DB is used again.
type Rows struct {
	Columns []string
	types   []string
	cursor  *sql.Rows
	err     error
	explain func(error) error // may be nil
}

var (
	word          = lazy.MustCompile(`\w+`)
	catalogueWord = lazy.MustCompile(`^(tables|information_schema|duckdb_\w+)$`)
)

// SQL runs any DuckDB statements and returns the rows of the last, which may
// refer to params as $name. With Options.Trino, the statements are Trino's.
func (db *DB) SQL(ctx context.Context, text string, params map[string]string) (*Rows, error) {
	if db.trino != nil {
		return db.trinoSQL(ctx, text, params)
	}
	var args []any
	for name, value := range params {
		if name != sloParam || strings.Contains(text, "$"+sloParam) { // else it is for the macro alone
			args = append(args, sql.Named(name, value))
		}
	}
	words := word.FindAllString(strings.ToLower(text), -1)
	// A long list of files makes a slow view, so only those named are created.
	if slices.ContainsFunc(words, catalogueWord.MatchString) {
		words = slices.Concat(store.DetailTables, definitions)
	}
	details := slices.DeleteFunc(slices.Clone(store.DetailTables), func(table string) bool { return !slices.Contains(words, table) })
	rows := &Rows{}
	err := db.despiteDamage(ctx, details, func() (err error) {
		if err := db.needDefinitions(ctx, words, params[sloParam]); err != nil {
			return err
		}
		if err := db.keepFooters(ctx, false); err != nil { // the text may read any file
			return err
		}
		rows.cursor, err = db.conn.QueryContext(ctx, text, args...) //nolint:rowserrcheck // Rows.Close does
		return err
	})
	if err != nil {
		return nil, err
	}
	rows.describe()
	return rows, nil
}

func (r *Rows) describe() {
	columns, err := r.cursor.ColumnTypes()
	for _, column := range columns {
		r.Columns, r.types = append(r.Columns, column.Name()), append(r.types, column.DatabaseTypeName())
	}
	r.err = err
}

const brokenAnswers = "broken_answers"

// Each is defined, by the statement of its name, when a query first mentions it.
var definitions = []string{"gpu_name", "points", pointsWithinSLO, "is_plumbing", "compare"}

func (db *DB) needDefinitions(ctx context.Context, words []string, slo string) error {
	isUnused := func(name string) bool { return !slices.Contains(words, name) }
	wanted := slices.DeleteFunc(slices.Clone(definitions), isUnused)
	if len(wanted) == 0 && isUnused(brokenAnswers) {
		return nil
	}
	spellings, err := column[string](ctx, db, statement("distinct", statementData{Expression: "gpu"}))
	if err != nil {
		return err
	}
	data := statementData{Patterns: schema.PlumbingFlags(), Columns: metricColumns(), GPUNames: gpuNames(spellings)}
	if err := db.defineBrokenAnswers(ctx); err != nil {
		return err
	}
	if slices.Contains(wanted, pointsWithinSLO) {
		data.EverySweep = slo != ""
		data.HeldLoads, err = db.heldLoads(ctx, slo)
		if err != nil {
			return err
		}
		data.AnyRate = slices.ContainsFunc(data.HeldLoads, func(load heldLoad) bool { return load.HasRate })
	}
	for _, name := range slices.Compact(append([]string{"gpu_name"}, wanted...)) { // the others use it
		if err := db.exec(ctx, name, data); err != nil {
			return err
		}
	}
	return nil
}

func metricColumns() []columnType {
	var columns []columnType
	for _, metric := range schema.Metrics() {
		columns = append(columns, columnType{Name: metric.Name})
	}
	return columns
}

// All yields each row once, as values that encoding/json can write: nil, bool,
// int64, float64, json.Number, string, time.Time, []any and map[string]any.
func (r *Rows) All() iter.Seq[[]any] {
	return func(yield func([]any) bool) {
		values, targets := scanTargets(len(r.Columns))
		for r.err == nil && r.cursor.Next() {
			if r.err = r.cursor.Scan(targets...); r.err != nil {
				return
			}
			row := make([]any, len(values))
			for i, value := range values {
				row[i] = plainValue(value, r.types[i])
			}
			if !yield(row) {
				return
			}
		}
	}
}

// Close returns the error that ended All early, if any did.
func (r *Rows) Close() error {
	if r.err == nil {
		r.err = r.cursor.Err()
	}
	if err := r.cursor.Close(); r.err == nil {
		r.err = err
	}
	if r.explain != nil {
		return r.explain(r.err)
	}
	return r.err
}
