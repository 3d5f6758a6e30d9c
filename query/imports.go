package query

import (
	"context"
	"fmt"

	"perfdb/schema"
)

// ScanImports calls visit with run_id, source_path and some more columns of each imported row, perhaps
// twice. Unless withPath is set, it keeps to the rows without a path, which an earlier perfdb stored.
func (db *DB) ScanImports(ctx context.Context, withPath bool, columns []string, visit func(*schema.Result)) error {
	var table resultTable
	for _, name := range append([]string{"run_id", "source_path"}, columns...) {
		column, ok := schema.Results.Column(name)
		if !ok {
			return fmt.Errorf("%q is no column of results", name)
		}
		table.Columns = append(table.Columns, column)
	}
	data := statementData{Columns: columnsOf(table), Where: "source_path IS NULL"}
	if withPath {
		data.Where = everything.where
	}
	return db.despiteDamage(ctx, nil, func() error {
		return scanTable(ctx, db.conn, table, where(statement("imported_rows", data)), func(row *schema.Result) error {
			visit(row)
			return nil
		})
	})
}
