package query

import (
	"context"
	"database/sql/driver"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"perfdb/internal/text/lazy"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// The view points, the macro compare and so the named queries are DuckDB's SQL.
// They read only results, which is the small table, so with Trino they run here
// on a copy of it, and have no second definition that could drift.

var duckDBDefinition = lazy.MustCompile(`(?i)\b(from|join)\s+points\b|\b(points_within_slo|compare|gpu_name)\s*\(`)

func usesDuckDBDefinitions(text string) bool {
	code := slices.DeleteFunc(sqlToken.FindAllString(text, -1), func(token string) bool { return len(token) > 1 })
	return duckDBDefinition.MatchString(strings.Join(code, ""))
}

var errNotCopied = errors.New("this query runs on a copy of Trino's results, without requests, samples and probes; ask for those with perfdb sql --trino, leaving out points and compare()")

// resultsCopy returns a DB whose results are the cluster's. It lasts until the next copy.
func (db *DB) resultsCopy(ctx context.Context) (*DB, error) {
	rows, err := db.rows(ctx, everything)
	if err := errors.Join(err, db.closeCopy()); err != nil {
		return nil, err
	}
	db.copied = &DB{warehouse: db.warehouse, options: db.options, isCopy: true, files: map[string][]store.File{results: nil}}
	return db.copied, db.copied.load(ctx, rows)
}

func (db *DB) closeCopy() error {
	if db.copied == nil {
		return nil
	}
	defer func() { db.copied = nil }()
	return db.copied.Close()
}

// load makes sorted rows the table results.
func (db *DB) load(ctx context.Context, rows []schema.Result) error {
	if err := db.start(ctx); err != nil {
		return err
	} else if err := db.exec(ctx, "create_loose", statementData{Columns: resultColumns}); err != nil {
		return err
	}
	err := db.conn.Raw(func(conn any) error {
		appender, err := duckdb.NewAppenderFromConn(conn.(driver.Conn), "files", "loose")
		if err != nil {
			return err
		}
		for i := 0; i < len(rows) && err == nil; i++ {
			firstRow := i == 0 || rows[i].RunID != rows[i-1].RunID
			err = appender.AppendRow(append(driverValues(&rows[i]), int64(0), firstRow, rows[i].RunID)...)
		}
		return errors.Join(err, appender.Close())
	})
	if err != nil {
		return err
	}
	return db.exec(ctx, "results_views", statementData{RunColumns: runColumns()})
}

func driverValues(row *schema.Result) []driver.Value {
	var values []driver.Value
	for _, value := range schema.Results.Values(row) {
		if entries, ok := value.(map[string]string); ok {
			var ordered duckdb.OrderedMap
			for _, key := range slices.Sorted(maps.Keys(entries)) {
				ordered.Set(key, entries[key])
			}
			value = ordered
		}
		values = append(values, value)
	}
	return values
}
