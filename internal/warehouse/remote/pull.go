package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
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
	tables []string        // those to fetch beside results
	chosen map[string]bool // nil is all
}

// Pull brings the bucket's runs, corrections and removals into the warehouse.
func (b *Bucket) Pull(ctx context.Context, into *store.Warehouse, options PullOptions) (Report, error) {
	p := &pull{Bucket: b, tally: newTally(options.Progress), into: into, tables: store.DetailTables}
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
	preview := &pull{Bucket: p.Bucket, tally: newTally(p.progress), into: mirror}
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
	for batch := range slices.Chunk(runs, batchRuns) {
		delivery, err := p.into.Receive()
		if err != nil {
			return err
		}
		failure := p.each(ctx, batch, func(ctx context.Context, r *run) error { return p.fetchRun(ctx, delivery, r) })
		changes, err := delivery.Commit() // what has arrived whole is kept, whatever became of the rest
		maps.DeleteFunc(changes, func(_ string, change store.Change) bool { return change == store.Unchanged })
		maps.Copy(p.report.Changes, changes)
		if err := errors.Join(failure, err); err != nil {
			return err
		}
	}
	return nil
}

func (p *pull) isChosen(r *run) bool { return p.chosen == nil || p.chosen[r.id] }

func (p *pull) fetchRun(ctx context.Context, delivery *store.Delivery, r *run) error {
	defer p.step()
	here, err := p.localVersion(r)
	if err != nil {
		return err
	}
	arrival := store.Arrival{RunID: r.id}
	if arrival.Version, err = p.fetchResults(ctx, delivery, r, here); err != nil {
		return err
	}
	current, hasRequests := here, p.into.Has(requests, r.id)
	if arrival.Version != nil {
		current = arrival.Version
	}
	for _, table := range p.tables {
		if current.Removed || !p.isChosen(r) || p.into.Has(table, r.id) {
			continue
		}
		fetched, err := p.fetchDetail(ctx, delivery, r, table)
		if err != nil {
			return err
		}
		hasRequests = hasRequests || fetched && table == requests
	}
	arrival.LacksRequests = here == nil && !hasRequests && len(p.tables) > 0
	delivery.Arrived(arrival)
	p.compareWith(here, arrival, r)
	return nil
}

// localVersion returns nil for a run that is not here.
func (p *pull) localVersion(r *run) (*store.Version, error) {
	file, err := p.into.Snapshot(results, r.id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	version, logged := r.logged(file)
	if !logged {
		if version, err = file.Check(); err != nil {
			return nil, fmt.Errorf("%s is %w; delete it and pull again", file.Path(), err)
		}
	}
	return &version, nil
}

// fetchResults returns nil unless the bucket's version is the newer.
func (p *pull) fetchResults(ctx context.Context, delivery *store.Delivery, r *run, here *store.Version) (*store.Version, error) {
	if len(r.versions) == 0 { // copied there by other means, so only the file can say
		version, err := p.fetch(ctx, delivery, results, r.id, runKey(results, r.id), nil)
		if err != nil || here != nil && !version.Replaces(*here) {
			return nil, err
		}
		return &version, nil
	}
	newest := r.newest()
	if here != nil && !newest.Replaces(*here) {
		return nil, nil
	}
	key := versionKey(r.id, newest)
	version, err := p.fetch(ctx, delivery, results, r.id, key, []string{newest.Sum})
	if err == nil && !version.UpdatedAt.Equal(newest.UpdatedAt) {
		err = p.damagedThere(key, fmt.Errorf("%w: its updated_at differs from its name", store.ErrDamaged))
	}
	return &newest, err
}

// fetchDetail trusts a checksum in the log over the listing, which is older.
func (p *pull) fetchDetail(ctx context.Context, delivery *store.Delivery, r *run, table string) (fetched bool, err error) {
	if !r.has(table) && len(r.sums[table]) == 0 {
		return false, nil
	}
	for _, folder := range []string{table, trashPrefix + table} {
		if _, err := p.fetch(ctx, delivery, table, r.id, runKey(folder, r.id), r.sums[table]); !isNotFound(err) {
			return err == nil, err
		}
	}
	p.warnf("%s is gone; a push from a machine that has it puts it back", p.name(runKey(table, r.id)))
	return false, nil
}

func (p *pull) fetch(ctx context.Context, delivery *store.Delivery, table, runID, key string, sums []string) (store.Version, error) {
	version, size, err := p.download(ctx, delivery, table, runID, key, sums)
	if err == nil {
		p.moved(size)
	}
	return version, err
}

func (b *Bucket) download(ctx context.Context, delivery *store.Delivery, table, runID, key string, sums []string) (version store.Version, size int64, err error) {
	err = b.get(ctx, key, func(content io.Reader) (err error) {
		version, err = delivery.Add(table, runID, sums, func(file io.Writer) (err error) {
			size, err = io.Copy(file, content)
			return err
		})
		return err
	})
	if errors.Is(err, store.ErrDamaged) {
		err = b.damagedThere(key, err)
	}
	return version, size, err
}

// compareWith reports on a version that only this machine has.
func (p *pull) compareWith(here *store.Version, arrival store.Arrival, r *run) {
	if here == nil || len(r.versions) == 0 || slices.ContainsFunc(r.versions, func(v store.Version) bool { return v.Compare(*here) == 0 }) {
		return
	}
	switch {
	case arrival.Version == nil:
		p.record(func(report *Report) { report.Behind++ })
	case here.IsImport():
		p.warnf("run %s: the remote's version replaces the one imported here; check its name and tags", r.id)
	default:
		p.warnf("run %s: a later version replaces the one here, which was never pushed; check its tags", r.id)
	}
}

func (p *pull) warnf(format string, args ...any) {
	p.record(func(report *Report) { report.Warnings = append(report.Warnings, fmt.Sprintf(format, args...)) })
}
