package query

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"perfdb/schema"
)

// Skim is Select for thousands of runs, where most columns are not needed. Each
// row has its own ids, start and position, and its own values of the named columns. The
// rest of its setup and workload are those of the newest run like it, which is read once.
// An empty REF is the whole warehouse.
func (db *DB) Skim(ctx context.Context, ref string, columns ...string) ([]schema.Result, error) {
	ofRun, ofPoint, err := skimmedTables(columns)
	if err != nil {
		return nil, err
	}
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
	if db.trino != nil {
		return db.rows(ctx, matches)
	}
	heads, err := db.skimRuns(ctx, ofRun, matches)
	if err != nil || len(heads) == 0 {
		return nil, err
	}
	rows, err := db.skimPoints(ctx, ofPoint, matches, heads)
	if err != nil {
		return nil, err
	}
	return rows, db.fillWorkloads(ctx, rows)
}

type resultTable = schema.Table[schema.Result]

// skimmedTables parts the columns that are read once a run from those of each row.
func skimmedTables(names []string) (ofRun, ofPoint resultTable, err error) {
	names = slices.Concat([]string{"run_id", "config_id", "started_at", "workload_id", "point", "repeat"}, names)
	for i, name := range names {
		column, ok := schema.Results.Column(name)
		if !ok {
			return ofRun, ofPoint, fmt.Errorf("%q is no column of results", name)
		}
		if slices.Contains(names[:i], name) {
			continue
		}
		isOfRun := column.Group == "Run" || column.Group == "Setup"
		if isOfRun {
			ofRun.Columns = append(ofRun.Columns, column)
		}
		if !isOfRun || name == "run_id" {
			ofPoint.Columns = append(ofPoint.Columns, column)
		}
	}
	return ofRun, ofPoint, nil
}

// A kind is the runs that share a config. One config_id may be a true count of GPUs
// in one run and the first release's miscount in another, which origins tell apart.
type kind struct{ config, rules, counted, described string }

func kindOf(row *schema.Result) kind {
	return kind{row.ConfigID, row.Origins["config_id"], row.Origins["gpu_count"], row.Origins["launch_cmd"]}
}

// A head is what the rows of one run share.
type head struct {
	run   schema.Run
	setup schema.Setup
}

func (db *DB) skimRuns(ctx context.Context, own resultTable, matches condition) (map[string]*head, error) {
	text := statement("skimmed_runs", statementData{Columns: columnsOf(own), Where: matches.where})
	origins, _ := schema.Results.Column("origins")
	scanned := resultTable{Columns: append(slices.Clip(own.Columns), origins)}
	runs, err := db.scanSorted(ctx, scanned, where(text, matches.args...))
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	examples, err := newestOfEach(ctx, db, runs, kindOf)
	if err != nil {
		return nil, err
	}
	heads := make(map[string]*head, len(runs))
	var filled schema.Result
	for i := range runs {
		filled.Setup = examples[kindOf(&runs[i])].Setup
		for _, column := range own.Columns {
			if column.Group != "Setup" {
				continue
			}
			if err := column.Set(&filled, column.Get(&runs[i])); err != nil {
				return nil, err
			}
		}
		heads[runs[i].RunID] = &head{runs[i].Run, filled.Setup}
	}
	return heads, nil
}

func (db *DB) skimPoints(ctx context.Context, own resultTable, matches condition, heads map[string]*head) ([]schema.Result, error) {
	data := statementData{Columns: columnsOf(own), Where: matches.where}
	var rows []schema.Result
	err := db.despiteDamage(ctx, nil, func() error {
		counts, err := column[int](ctx, db, statement("count_rows", data), matches.args...)
		if err != nil {
			return err
		}
		rows = make([]schema.Result, 0, counts[0])
		return scanTable(ctx, db.conn, own, where(statement("sorted_rows", data), matches.args...), func(row *schema.Result) error {
			shared := heads[row.RunID]
			if shared == nil {
				return changedWhileRead(row.RunID)
			}
			row.Run, row.Setup = shared.run, shared.setup
			rows = append(rows, *row)
			return nil
		})
	})
	return rows, err
}

func (db *DB) fillWorkloads(ctx context.Context, rows []schema.Result) error {
	examples, err := newestOfEach(ctx, db, rows, func(row *schema.Result) string { return row.WorkloadID })
	if err != nil {
		return err
	}
	for i := range rows {
		rows[i].Workload = examples[rows[i].WorkloadID].Workload
	}
	return nil
}

// newestOfEach reads whole the newest row with each key. The rows are oldest first.
func newestOfEach[K comparable](ctx context.Context, db *DB, rows []schema.Result, keyOf func(*schema.Result) K) (map[K]*schema.Result, error) {
	newest := map[K]string{}
	for i := range rows {
		newest[keyOf(&rows[i])] = rows[i].RunID
	}
	whole, err := db.rows(ctx, oneOf("run_id", slices.Collect(maps.Values(newest))))
	if err != nil {
		return nil, err
	}
	examples := map[K]*schema.Result{}
	for i := range whole {
		examples[keyOf(&whole[i])] = &whole[i]
	}
	for key, runID := range newest {
		if examples[key] == nil {
			return nil, changedWhileRead(runID)
		}
	}
	return examples, nil
}

func changedWhileRead(runID string) error {
	return fmt.Errorf("run %s changed while it was read; try again", runID)
}
