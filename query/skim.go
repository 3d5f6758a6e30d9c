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
// setup and workload of the newest row with its config_id, workload_id and way of counting
// GPUs, which are read once. An empty REF is the whole warehouse.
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
	rows, err := db.scanWithCounting(ctx, table, matches)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return rows, db.fillShared(ctx, rows, table)
}

// scanWithCounting reads the table's columns, and at least the origins that fillShared goes by.
func (db *DB) scanWithCounting(ctx context.Context, table schema.Table[schema.Result], matches condition) ([]schema.Result, error) {
	if slices.ContainsFunc(table.Columns, func(c schema.Column[schema.Result]) bool { return c.Name == "origins" }) {
		return db.scanRows(ctx, table, matches)
	}
	text := statement("skimmed_rows", statementData{Columns: columnsOf(table), Where: matches.where})
	origins, _ := schema.Results.Column("origins")
	table.Columns = append(slices.Clip(table.Columns), origins)
	return db.scanSorted(ctx, table, where(text, matches.args...))
}

// A kind is the rows that share a setup and a workload. One config_id may be a
// true count in one run and the first release's miscount in another, which origins tell apart.
type kind struct{ config, workload, rules, counted, described string }

func kindOf(row *schema.Result) kind {
	origins := row.Origins
	return kind{row.ConfigID, row.WorkloadID, origins["config_id"], origins["gpu_count"], origins["launch_cmd"]}
}

func (db *DB) fillShared(ctx context.Context, rows []schema.Result, own schema.Table[schema.Result]) error {
	newest := map[kind]string{}
	for i := range rows {
		newest[kindOf(&rows[i])] = rows[i].RunID
	}
	whole, err := db.rows(ctx, oneOf("run_id", slices.Collect(maps.Values(newest))))
	if err != nil {
		return err
	}
	examples := map[kind]*schema.Result{}
	for i := range whole {
		examples[kindOf(&whole[i])] = &whole[i]
	}
	ofSetup := slices.DeleteFunc(slices.Clone(own.Columns), func(c schema.Column[schema.Result]) bool { return c.Group != "Setup" })
	values := make([]any, len(ofSetup))
	for i := range rows {
		row := &rows[i]
		example := examples[kindOf(row)]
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
