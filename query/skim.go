package query

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"perfdb/schema"
)

// Skim is Select for thousands of runs, where most columns are not needed. Each
// row has its own values of the named columns. Of the others, it has only the
// setup and workload of the newest row with its config_id and workload_id, which are read once.
// An empty REF is the whole warehouse.
func (db *DB) Skim(ctx context.Context, ref string, columns ...string) ([]schema.Result, error) {
	matches := everything
	if ref != "" {
		runs, err := db.resolve(ctx, ref, Page{})
		if err != nil {
			return nil, err
		}
		if runs.source == nil || len(runs.runIDs) <= shortList {
			return db.read(ctx, runs)
		}
		matches = *runs.source
	}
	table := schema.Table[schema.Result]{Name: results}
	for _, name := range append([]string{"run_id", "config_id", "workload_id", "started_at", "point", "repeat"}, columns...) {
		column, ok := schema.Results.Column(name)
		if !ok {
			return nil, fmt.Errorf("%q is no column of results", name)
		}
		if !slices.ContainsFunc(table.Columns, func(c schema.Column[schema.Result]) bool { return c.Name == name }) {
			table.Columns = append(table.Columns, column)
		}
	}
	rows, err := db.scanRows(ctx, table, matches)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return rows, db.fillShared(ctx, rows, table)
}

func (db *DB) fillShared(ctx context.Context, rows []schema.Result, own schema.Table[schema.Result]) error {
	type key struct{ config, workload string }
	newest := map[key]string{}
	for i := range rows {
		newest[key{rows[i].ConfigID, rows[i].WorkloadID}] = rows[i].RunID
	}
	whole, err := db.rows(ctx, oneOf("run_id", slices.Collect(maps.Values(newest))))
	if err != nil {
		return err
	}
	examples := map[key]*schema.Result{}
	for i := range whole {
		examples[key{whole[i].ConfigID, whole[i].WorkloadID}] = &whole[i]
	}
	ofSetup := slices.DeleteFunc(slices.Clone(own.Columns), func(c schema.Column[schema.Result]) bool { return c.Group != "Setup" })
	values := make([]any, len(ofSetup))
	for i := range rows {
		row := &rows[i]
		example := examples[key{row.ConfigID, row.WorkloadID}]
		if example == nil {
			return fmt.Errorf("run %s changed while it was read; try again", row.RunID)
		}
		for j, column := range ofSetup {
			values[j] = column.Get(row)
		}
		row.Setup, row.Workload = example.Setup, example.Workload
		for j, column := range ofSetup {
			if err := column.Set(row, values[j]); err != nil {
				return err
			}
		}
	}
	return nil
}
