package store

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"perfdb/schema"
)

// A State says where a run is.
type State int

// The states of a run.
const (
	Absent State = iota
	Stored
	Trashed
)

// StateOf says where a run is.
func (w *Warehouse) StateOf(runID string) State {
	switch {
	case !schema.ValidRunID(runID):
		return Absent
	case exists(runFile(w.dir, results, runID)):
		return Stored
	case exists(runFile(w.path(trashDir), results, runID)):
		return Trashed
	}
	return Absent
}

// Writing a small file is mostly waiting for fsync. A large one is mostly encoding, into buffers of several MB.
const (
	parallelWrites      = 8
	parallelLargeWrites = 2
)

// Put stores whole imported runs: all that are new, or on an error none. It returns the
// state that each had before, so only those that were Absent were added. It
// sets the rows' derived columns in place, and updated_at where that is NULL.
func (w *Warehouse) Put(runs ...schema.Bundle) ([]State, error) {
	before := make([]State, len(runs))
	fresh := map[string]int{}
	lacking := map[string][]string{}
	for i, run := range runs {
		runID, err := w.prepare(run)
		if err != nil {
			return nil, err
		}
		if _, twice := fresh[runID]; twice {
			before[i] = Stored
		} else if before[i] = w.StateOf(runID); before[i] == Absent {
			fresh[runID] = i
			for _, table := range leftBehind(run) {
				lacking[table] = append(lacking[table], runID)
			}
		}
	}
	if len(fresh) == 0 {
		return before, nil
	}
	duplicates, err := w.add(func(draft string) error {
		var writes errgroup.Group
		writes.SetLimit(parallelWrites)
		large := make(chan struct{}, parallelLargeWrites)
		for _, i := range fresh {
			writes.Go(func() error {
				if len(runs[i].Results) > importedBatchRows {
					large <- struct{}{}
					defer func() { <-large }()
				}
				return writeBundle(draft, runs[i])
			})
		}
		if err := writes.Wait(); err != nil {
			return err
		}
		return w.noteLacking(lacking)
	})
	if err != nil {
		return nil, w.explain(err)
	}
	for _, runID := range duplicates { // another process was faster
		before[fresh[runID]] = Stored
	}
	return before, nil
}

// leftBehind names the tables whose rows stayed where a measured run was exported.
func leftBehind(run schema.Bundle) (tables []string) {
	if run.Results[0].Source != schema.SourcePerfdb {
		return nil
	}
	if len(run.Requests) == 0 {
		tables = append(tables, requests)
	}
	if len(run.Probes) == 0 && slices.ContainsFunc(run.Results, WasProbed) {
		tables = append(tables, probes)
	}
	return tables
}

// add publishes the table folders that write fills under draft.
func (w *Warehouse) add(write func(draft string) error) (duplicates []string, err error) {
	space, err := w.newWorkspace()
	if err != nil {
		return nil, err
	}
	if err := write(space.path(draftDir)); err != nil {
		return nil, errors.Join(err, space.discard())
	}
	defer space.release()
	if err := space.seal(); err != nil {
		return nil, err
	}
	err = w.locked(func() error {
		done, err := space.publish()
		duplicates = done.duplicates
		return err
	})
	return duplicates, err
}

func (w *Warehouse) prepare(run schema.Bundle) (runID string, err error) {
	if len(run.Results) == 0 {
		return "", errors.New("a run needs at least one result")
	}
	runID = run.Results[0].RunID
	if slices.ContainsFunc(run.Results, func(row schema.Result) bool { return row.RunID != runID }) {
		return "", fmt.Errorf("run %s holds rows of another run", runID)
	}
	storedAt := now()
	for i := range run.Results {
		if run.Results[i].UpdatedAt.IsZero() {
			run.Results[i].UpdatedAt = storedAt
		}
		w.admit(&run.Results[i])
	}
	w.admitDetails(runID, &run)
	return runID, checkRunID(runID)
}

func writeBundle(root string, run schema.Bundle) error {
	runID := run.Results[0].RunID
	for _, table := range detailTables {
		if err := table.write(&run, runFile(root, table.name(), runID)); err != nil {
			return err
		}
	}
	return writeImported(runFile(root, results, runID), run.Results)
}

// importMark is a key in the footer of a results file, until its first change.
const importMark = "perfdb.imported"

// A row takes 1.6 KB as Arrow, and several runs are written at once.
const importedBatchRows = 512

func writeImported(path string, rows []schema.Result) error {
	batch := toBatch(schema.Results, rows[:min(len(rows), importedBatchRows)])
	out, err := createParquet(path, batch.Schema(), propertiesOf(schema.Results))
	if err != nil {
		return err
	}
	marked := out.encoder.AppendKeyValueMetadata(importMark, "true")
	if len(rows) <= importedBatchRows { // as the file's only batch, it needs no buffer for each column
		defer batch.Release()
		return errors.Join(marked, out.cause(out.encoder.Write(batch)), out.finish())
	}
	err = out.write(batch)
	for more := range slices.Chunk(rows[importedBatchRows:], importedBatchRows) {
		if err == nil {
			err = out.write(toBatch(schema.Results, more))
		}
	}
	return errors.Join(marked, err, out.finish())
}
