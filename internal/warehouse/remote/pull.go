package remote

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// PullOptions narrow and watch a pull.
type PullOptions struct {
	NoRequests bool
	// Choose, if set, picks the runs to fetch from a warehouse that holds the
	// results of all. Runs that are here already get their corrections regardless.
	Choose   func(ctx context.Context, dir string) (runIDs []string, err error)
	Progress Progress
}

// Runs are published in batches: each costs a few fsyncs, and a crash loses only the last.
const batchRuns = 128

type pull struct {
	*Bucket
	*tally
	into   *store.Warehouse
	ranker ranker
	tables []string        // those to fetch beside results
	chosen map[string]bool // nil is all

	unpushed map[string]bool // the runs whose version here is not in the log
}

// Pull brings the bucket's runs, corrections and removals into the warehouse.
func (b *Bucket) Pull(ctx context.Context, into *store.Warehouse, options PullOptions) (Report, error) {
	p := &pull{
		Bucket: b, tally: newTally(options.Progress), into: into, ranker: newRanker(b, into),
		tables: store.DetailTables,
	}
	if options.NoRequests {
		p.tables = slices.DeleteFunc(slices.Clone(p.tables), func(table string) bool { return table == requests })
	}
	var x *index
	_, err := b.checkFormat(ctx)
	if err == nil {
		x, err = b.survey(ctx)
	}
	if err == nil && options.Choose != nil {
		err = p.choose(ctx, x, options.Choose)
	}
	if err == nil {
		err = p.fetchAll(ctx, x)
	}
	return p.finish(x), err
}

// choose keeps the bucket's results in the cache, so that the next choice fetches only new ones.
func (p *pull) choose(ctx context.Context, x *index, choose func(context.Context, string) ([]string, error)) error {
	mirror, err := openMirror(filepath.Join(p.into.CacheDir(), "remote-"+schema.HashID(p.location.URL())), x)
	if err != nil {
		return err
	}
	preview := &pull{Bucket: p.Bucket, tally: newTally(p.progress), into: mirror, ranker: p.ranker}
	if err := preview.fetchAll(ctx, x); err != nil {
		return err
	}
	p.report.Damaged = preview.report.Damaged // the REF may have meant one of them
	runIDs, err := choose(ctx, mirror.Dir())
	p.chosen = map[string]bool{}
	for _, runID := range runIDs {
		p.chosen[runID] = true
	}
	return err
}

// openMirror starts afresh if the bucket has been emptied or replaced.
func openMirror(dir string, x *index) (*store.Warehouse, error) {
	mirror, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	files, _, err := mirror.Files(results)
	if err != nil || slices.ContainsFunc(files, func(file store.File) bool { return x.runs[file.RunID] == nil }) {
		return mirror, os.RemoveAll(dir)
	}
	_, err = mirror.Recover()
	return mirror, err
}

func (p *pull) fetchAll(ctx context.Context, x *index) error {
	var runs []*run
	for _, runID := range x.runIDs() {
		r := x.runs[runID]
		if r.exists() && (p.isChosen(r) || p.into.StateOf(runID) != store.Absent) {
			runs = append(runs, r)
		}
	}
	p.total = len(runs)
	p.unpushed = map[string]bool{}
	for batch := range slices.Chunk(runs, batchRuns) {
		delivery, err := p.into.Receive()
		if err != nil {
			return err
		}
		failure := p.each(ctx, batch, func(ctx context.Context, r *run) error { return p.fetchRun(ctx, delivery, r) })
		changes, err := delivery.Commit() // what has arrived whole is kept, whatever became of the rest
		maps.DeleteFunc(changes, func(_ string, change store.Change) bool { return change == store.Unchanged })
		maps.Copy(p.report.Changes, changes)
		p.warnOfReplaced(delivery.Replaced())
		if err := errors.Join(failure, err); err != nil {
			return err
		}
	}
	return nil
}

func (p *pull) isChosen(r *run) bool { return p.chosen == nil || p.chosen[r.id] }

// warnOfReplaced is silent where a version has only given way to the team's next.
func (p *pull) warnOfReplaced(replaced []store.Replacement) {
	for _, old := range replaced {
		switch {
		case old.WasPartial():
			p.warnf("%s", old.Describe())
		case old.Conflict != nil && p.unpushed[old.RunID]:
			p.warnf("run %s: a later version replaces the one here, which was never pushed, and overwrites %s",
				old.RunID, old.Conflict.Describe())
		case old.Conflict != nil:
			p.warnf("run %s: a later version, made on a stale copy, overwrites %s", old.RunID, old.Conflict.Describe())
		case !p.unpushed[old.RunID]:
		case old.Old.IsImport():
			p.warnf("run %s: the remote's version replaces the one imported here; %s", old.RunID, old.Whereabouts())
		default:
			p.warnf("run %s: a later version replaces the one here, which was never pushed; %s",
				old.RunID, old.Whereabouts())
		}
	}
}
