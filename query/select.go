package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"perfdb/internal/text/gpu"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// Select returns every run that a REF stands for.
func (db *DB) Select(ctx context.Context, ref string) (schema.Selection, error) {
	runs, err := db.resolve(ctx, ref, Page{})
	if err != nil {
		return schema.Selection{}, err
	}
	rows, err := db.read(ctx, runs)
	return schema.Selection{Ref: ref, Single: runs.single, Rows: rows, FromFiles: runs.fromFile != nil}, err
}

// A Page is a part of a list of runs. The zero Page is all of it, newest first.
type Page = warehouse.Page

// List returns the rows of each run on one page of those that a REF selects,
// and how many it selects in all. An empty REF is the whole warehouse.
func (db *DB) List(ctx context.Context, ref string, page Page) (runs [][]schema.Result, total int, err error) {
	if _, ok := schema.Results.Column(page.SortBy); !ok && page.SortBy != "" {
		return nil, 0, fmt.Errorf("cannot sort by %q, which is no column of results", page.SortBy)
	}
	var all found
	switch {
	case ref == "":
		all, err = db.find(ctx, everything, page)
	case page.IsFilter:
		all, err = db.findByFilter(ctx, ref, page)
	default:
		all, err = db.resolve(ctx, ref, page)
	}
	if err != nil {
		return nil, 0, err
	}
	shown := all.part(max(page.Skip, 0), cmp.Or(max(page.Limit, 0), math.MaxInt))
	rows, err := db.read(ctx, shown)
	byID := map[string][]schema.Result{}
	for _, run := range schema.SplitRuns(rows) {
		byID[run[0].RunID] = run
	}
	for _, runID := range shown.runIDs {
		if run, ok := byID[runID]; ok {
			runs = append(runs, run)
		}
	}
	return runs, len(all.runIDs) + all.later, err
}

// Enough launches to know a workload's noise; more would only slow a comparison.
const relatedRows = 200

// Related returns the warehouse's recent rows that share model, GPU and
// workload with any of rows, in the order of schema.SortResults.
func (db *DB) Related(ctx context.Context, rows []schema.Result) ([]schema.Result, error) {
	workloads := map[[2]string]map[string]bool{}
	for _, row := range rows {
		hardware := [2]string{row.Model, gpu.Key(row.GPU)}
		if workloads[hardware] == nil {
			workloads[hardware] = map[string]bool{}
		}
		workloads[hardware][row.WorkloadID] = true
	}
	if len(workloads) == 0 {
		return nil, nil
	}
	spellings, err := db.distinct(ctx, "coalesce(gpu, '')")
	if err != nil {
		return nil, err
	}
	ofGPU := map[string][]string{}
	for _, spelling := range spellings {
		ofGPU[gpu.Key(spelling)] = append(ofGPU[gpu.Key(spelling)], spelling)
	}
	var alternatives []condition
	for hardware, ids := range workloads {
		alternatives = append(alternatives, join("AND",
			where("coalesce(model, '') = ?", hardware[0]),
			oneOf("coalesce(gpu, '')", ofGPU[hardware[1]]),
			oneOf("workload_id", slices.Collect(maps.Keys(ids)))))
	}
	related := join("OR", alternatives...)
	runIDs, err := db.texts(ctx, statement("recent_runs", statementData{Where: related.where, Limit: relatedRows}), related.args...)
	if err != nil || len(runIDs) == 0 {
		return nil, err
	}
	return db.rowsOf(ctx, runIDs, related)
}

// Names returns the distinct names of the warehouse's runs, in order.
func (db *DB) Names(ctx context.Context) ([]string, error) {
	return db.texts(ctx, statement("names", statementData{}))
}

func (db *DB) texts(ctx context.Context, text string, args ...any) (texts []string, err error) {
	err = db.despiteDamage(ctx, nil, func() error {
		texts, err = column[string](ctx, db, text, args...)
		return err
	})
	return texts, err
}

// find returns the runs with a row that matches, as far as the end of the page.
func (db *DB) find(ctx context.Context, matches condition, page Page) (runs found, err error) {
	data := statementData{Where: matches.where, SortBy: page.SortBy, Direction: "DESC", GuessLast: page.GuessLast}
	if page.Ascending {
		data.Direction = "ASC"
	}
	if page.Limit > 0 {
		data.Limit = min(max(page.Skip, 0), math.MaxInt32/2) + min(page.Limit, math.MaxInt32/2)
	}
	order := "run_ids"
	if _, err := schema.MetricNamed(page.SortBy); err == nil {
		order = "run_ids_by_metric"
	}
	err = db.despiteDamage(ctx, nil, func() error {
		query := where(statement(order, data), matches.args...)
		if matches.where == everything.where && page.SortBy == "" && db.trino == nil {
			query = where(statement("newest_run_ids", data), db.runCount())
		}
		runs, err = db.scanFound(ctx, query)
		return err
	})
	if runs.later == 0 {
		runs.source = new(where(statement("matching_runs", data), matches.args...))
	}
	return runs, err
}

// scanFound runs a query for ids, each with the count of all.
func (db *DB) scanFound(ctx context.Context, query condition) (runs found, err error) {
	cursor, err := db.conn.QueryContext(ctx, query.where, query.args...)
	if err != nil {
		return found{}, err
	}
	defer cursor.Close()
	total := 0
	for cursor.Next() {
		var runID string
		if err := cursor.Scan(&runID, &total); err != nil {
			return found{}, err
		}
		runs.runIDs = append(runs.runIDs, runID)
	}
	runs.later = total - len(runs.runIDs)
	return runs, cursor.Err()
}

// Up to this many runs, naming them lets DuckDB skip the others' rows unread.
const shortList = 200

func (db *DB) read(ctx context.Context, runs found) ([]schema.Result, error) {
	switch {
	case runs.fromFile != nil && runs.single:
		return slices.DeleteFunc(runs.fromFile, func(row schema.Result) bool { return !slices.Contains(runs.runIDs, row.RunID) }), nil
	case runs.fromFile != nil:
		return runs.fromFile, nil
	case len(runs.runIDs) == 0:
		return nil, nil
	case runs.source != nil && len(runs.runIDs) > shortList:
		return db.rows(ctx, *runs.source)
	}
	return db.rowsOf(ctx, runs.runIDs, everything)
}

// To pick some runs' rows out of the pack costs as much, for each run in it, as this share of a file.
const packedRunCost = 1.0 / 250

// rowsOf returns those rows of some runs that match.
func (db *DB) rowsOf(ctx context.Context, runIDs []string, matches condition) ([]schema.Result, error) {
	const statementCost = 20 // in files
	if float64(statementCost+len(runIDs)) < packedRunCost*float64(db.runCount()) {
		if rows, ok := db.rowsFromFiles(ctx, runIDs, matches); ok {
			return rows, nil
		}
	}
	return db.rows(ctx, join("AND", matches, oneOf("run_id", runIDs)))
}

func (db *DB) rows(ctx context.Context, matches condition) ([]schema.Result, error) {
	text := statement("rows", statementData{Columns: resultColumns, Where: matches.where})
	return db.scanSorted(ctx, schema.Results, where(text, matches.args...))
}

// scanSorted runs a query for the columns of table, which are some of those of results.
func (db *DB) scanSorted(ctx context.Context, table resultTable, query condition) (rows []schema.Result, err error) {
	err = db.despiteDamage(ctx, nil, func() error {
		rows, err = db.sortedRows(ctx, table, query)
		return err
	})
	return rows, err
}

func (db *DB) sortedRows(ctx context.Context, table resultTable, query condition) ([]schema.Result, error) {
	var found []*schema.Result // a row is too large to be moved as a slice grows
	err := scanTable(ctx, db.conn, table, query, func(row *schema.Result) error {
		found = append(found, new(*row))
		return nil
	})
	if len(found) == 0 {
		return nil, err
	}
	slices.SortStableFunc(found, schema.CompareResults)
	rows := make([]schema.Result, len(found))
	for i, row := range found {
		rows[i] = *row
	}
	return rows, err
}

func scanTargets(count int) (values, targets []any) {
	values, targets = make([]any, count), make([]any, count)
	for i := range values {
		targets[i] = &values[i]
	}
	return values, targets
}

// fieldValue gives the driver's maps and lists the types of a row's fields.
func fieldValue(value any, kind schema.Kind) any {
	switch value := value.(type) {
	case duckdb.OrderedMap:
		entries, values := make(map[string]string, value.Len()), value.Values()
		for i, key := range value.Keys() {
			entries[key.(string)], _ = values[i].(string)
		}
		return entries
	case map[string]any: // Trino's
		entries := make(map[string]string, len(value))
		for key, item := range value {
			entries[key], _ = item.(string)
		}
		return entries
	case time.Time:
		return value.UTC()
	case []any:
		return listValue(value, kind)
	}
	return value
}
