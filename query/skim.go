package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"perfdb/schema"
)

// Skim is Select for thousands of runs, where most columns are not needed. Each
// row has its own ids, start and position, and its own values of the named columns. The
// rest of its setup and workload are those of the newest run like it, which is read once.
// An empty REF is the whole warehouse.
func (db *DB) Skim(ctx context.Context, ref string, columns ...string) ([]schema.Result, error) {
	s := skim{db: db, matches: everything}
	if err := s.choose(columns); err != nil {
		return nil, err
	}
	if ref != "" {
		runs, err := db.resolve(ctx, ref, Page{})
		if err != nil {
			return nil, err
		}
		if runs.source == nil || len(runs.runIDs) <= shortList {
			return db.read(ctx, runs)
		}
		s.matches = *runs.source
	}
	if db.trino != nil {
		return db.rows(ctx, s.matches)
	}
	if err := db.needResults(ctx); err != nil {
		return nil, err
	}
	var rows []schema.Result
	var points errgroup.Group // beside the runs, since each keeps a core busy
	points.Go(func() (err error) {
		rows, err = s.readPoints(ctx)
		return err
	})
	heads, err := s.readRuns(ctx)
	if err := cmp.Or(err, points.Wait()); err != nil || len(heads) == 0 {
		return nil, err
	}
	for i := range rows {
		shared := heads[rows[i].RunID]
		if shared == nil {
			return nil, changedWhileRead(rows[i].RunID)
		}
		rows[i].Run, rows[i].Setup = shared.run, shared.setup
	}
	return rows, s.fillWorkloads(ctx, rows)
}

type resultTable = schema.Table[schema.Result]

// A skim reads some columns once a run and some for each row, and a few runs whole.
type skim struct {
	db             *DB
	matches        condition // on run_id
	ofRun, ofPoint resultTable

	setups    map[string]schema.Setup // of the runs that were read whole
	workloads map[string]schema.Workload
}

// A head is what the rows of one run share.
type head struct {
	run   schema.Run
	setup schema.Setup
}

func (s *skim) choose(names []string) error {
	names = slices.Concat([]string{"run_id", "config_id", "started_at", "workload_id", "point", "repeat"}, names)
	for i, name := range names {
		column, ok := schema.Results.Column(name)
		if !ok {
			return fmt.Errorf("%q is no column of results", name)
		}
		if slices.Contains(names[:i], name) {
			continue
		}
		isOfRun := column.Group == "Run" || column.Group == "Setup"
		if isOfRun {
			s.ofRun.Columns = append(s.ofRun.Columns, column)
		}
		if !isOfRun || name == "run_id" {
			s.ofPoint.Columns = append(s.ofPoint.Columns, column)
		}
	}
	return nil
}

func (s *skim) readRuns(ctx context.Context) (map[string]*head, error) {
	text := statement("skimmed_runs", statementData{Columns: columnsOf(s.ofRun), Where: s.matches.where})
	kind, _ := schema.Results.Column("extra") // is free to hold it, as it is no column of a run
	scanned := resultTable{Columns: append(slices.Clip(s.ofRun.Columns), kind)}
	runs, err := s.db.scanSorted(ctx, scanned, where(text, s.matches.args...))
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	newestOfKind := map[string]string{}
	for i := range runs {
		newestOfKind[runs[i].Extra] = runs[i].RunID
	}
	if err := s.readWhole(ctx, newestOfKind); err != nil {
		return nil, err
	}
	heads := make(map[string]*head, len(runs))
	var filled schema.Result
	for i := range runs {
		filled.Setup = s.setups[newestOfKind[runs[i].Extra]]
		for _, column := range s.ofRun.Columns {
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

// readPoints has a connection of its own.
func (s *skim) readPoints(ctx context.Context) ([]schema.Result, error) {
	conn, err := s.db.pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	data := statementData{Columns: columnsOf(s.ofPoint), Where: s.matches.where}
	var count int
	if err := conn.QueryRowContext(ctx, statement("count_rows", data), s.matches.args...).Scan(&count); err != nil {
		return nil, err
	}
	rows := make([]schema.Result, 0, count)
	err = scanTable(ctx, conn, s.ofPoint, where(statement("sorted_rows", data), s.matches.args...), func(row *schema.Result) error {
		rows = append(rows, *row)
		return nil
	})
	return rows, err
}

func (s *skim) fillWorkloads(ctx context.Context, rows []schema.Result) error {
	unread := map[string]string{}
	for i := range rows {
		if _, known := s.workloads[rows[i].WorkloadID]; !known {
			unread[rows[i].WorkloadID] = rows[i].RunID
		}
	}
	if err := s.readWhole(ctx, unread); err != nil {
		return err
	}
	for i := range rows {
		rows[i].Workload = s.workloads[rows[i].WorkloadID]
	}
	return nil
}

// readWhole learns the setups and workloads of the runs whose ids are the values of a map.
func (s *skim) readWhole(ctx context.Context, runIDs map[string]string) error {
	if len(runIDs) == 0 {
		return nil
	}
	rows, err := s.db.rowsOf(ctx, slices.Collect(maps.Values(runIDs)), everything)
	if err != nil {
		return err
	}
	if s.setups == nil {
		s.setups, s.workloads = map[string]schema.Setup{}, map[string]schema.Workload{}
	}
	for _, row := range slices.Backward(rows) { // a run's first row stands for it
		s.setups[row.RunID] = row.Setup
		s.workloads[row.WorkloadID] = row.Workload
	}
	for _, runID := range runIDs {
		if _, found := s.setups[runID]; !found {
			return changedWhileRead(runID)
		}
	}
	return nil
}

func changedWhileRead(runID string) error {
	return fmt.Errorf("run %s changed while it was read; try again", runID)
}
