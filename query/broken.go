package query

import (
	"context"

	"perfdb/internal/judge"
	"perfdb/schema"
)

// defineBrokenAnswers defines the macro that keeps runs with broken answers out of the named queries.
func (db *DB) defineBrokenAnswers(ctx context.Context) error {
	var table resultTable
	for _, name := range judge.BrokenRunColumns() {
		column, _ := schema.Results.Column(name) // the names are constants
		table.Columns = append(table.Columns, column)
	}
	probed := statement("rows", statementData{Columns: columnsOf(table), Where: "probe_bad_replies IS NOT NULL"})
	rows, err := db.scanSorted(ctx, table, where(probed))
	if err != nil {
		return err
	}
	data := statementData{BrokenRuns: judge.BrokenRunIDs(rows)}
	if len(data.BrokenRuns) > 0 {
		data.BrokenSetups, err = column[string](ctx, db, statement("broken_setups", data))
		if err != nil {
			return err
		}
	}
	return db.exec(ctx, brokenAnswers, data)
}
