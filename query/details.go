package query

import (
	"context"
	"database/sql"

	"perfdb/schema"
)

// ScanRequests calls visit with a run's request rows, a few at a time.
func (db *DB) ScanRequests(ctx context.Context, runID string, visit func(...schema.Request) error) error {
	if err := db.needHere(runID); err != nil {
		return err
	}
	if db.trino == nil {
		return db.warehouse.ScanRequests(runID, visit)
	}
	return scanTrino(ctx, db, schema.Requests, runID, `point, "repeat", request`, visit)
}

// ScanSamples calls visit with a run's samples, a few at a time.
func (db *DB) ScanSamples(ctx context.Context, runID string, visit func(...schema.Sample) error) error {
	if err := db.needHere(runID); err != nil {
		return err
	}
	if db.trino == nil {
		return db.warehouse.ScanSamples(runID, visit)
	}
	return scanTrino(ctx, db, schema.Samples, runID, `point, "repeat", elapsed_s`, visit)
}

// ScanProbes calls visit with the rows of a run's fidelity probes, a few at a time.
// The rows of one launch, text and pass come in the order of their positions.
func (db *DB) ScanProbes(ctx context.Context, runID string, visit func(...schema.Probe) error) error {
	if err := db.needHere(runID); err != nil {
		return err
	}
	if db.trino == nil {
		return db.warehouse.ScanProbes(runID, visit)
	}
	return scanTrino(ctx, db, schema.Probes, runID, `launch_id, "pass", "text", "position"`, visit)
}

func scanTrino[T any](ctx context.Context, db *DB, table schema.Table[T], runID, sortBy string, visit func(...T) error) error {
	text := statement("run_details", statementData{Table: table.Name, Columns: tableColumns[table.Name], SortBy: sortBy})
	return db.askTrino(ctx, func() error {
		return scanTable(ctx, db.conn, table, where(text, runID), func(row *T) error { return visit(*row) })
	})
}

// scanTable runs a query for all of a table's columns, in their order. visit is given the same row each time.
func scanTable[T any](ctx context.Context, conn *sql.Conn, table schema.Table[T], query condition, visit func(*T) error) error {
	cursor, err := conn.QueryContext(ctx, query.where, query.args...)
	if err != nil {
		return err
	}
	defer cursor.Close()
	values, targets := scanTargets(len(table.Columns))
	var row T
	for cursor.Next() {
		if err := cursor.Scan(targets...); err != nil {
			return err
		}
		for i, column := range table.Columns {
			if err := column.Set(&row, fieldValue(values[i], column.Kind)); err != nil {
				return err
			}
		}
		if err := visit(&row); err != nil {
			return err
		}
	}
	return cursor.Err()
}
