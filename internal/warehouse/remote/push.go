package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"perfdb/internal/warehouse/store"
)

// PushOptions narrow and watch a push.
type PushOptions struct {
	Only     []string // run ids; nil is all, the trash included
	Progress Progress
}

type push struct {
	*Bucket
	*tally
	from    *store.Warehouse
	touched map[string]bool // runs whose log, or whose objects in the table folders, were changed
}

// Push adds what the bucket lacks of the warehouse's runs, corrections and
// removals, and finishes what any earlier push left undone.
func (b *Bucket) Push(ctx context.Context, from *store.Warehouse, options PushOptions) (Report, error) {
	p := &push{b, newTally(options.Progress), from, map[string]bool{}}
	x, err := p.send(ctx, options.Only)
	return p.finish(x), err
}

func (p *push) send(ctx context.Context, runIDs []string) (x *index, err error) {
	if runIDs == nil {
		if runIDs, err = p.localRuns(); err != nil {
			return nil, err
		}
	}
	runIDs = slices.Compact(slices.Sorted(slices.Values(runIDs)))
	if err := p.claim(ctx); err != nil {
		return nil, err
	}
	if x, err = p.survey(ctx); err != nil {
		return nil, err
	}
	local := make([]*run, len(runIDs))
	for i, runID := range runIDs {
		local[i] = x.run(runID)
	}
	p.total = len(local)
	if err := p.each(ctx, local, p.sendRun); err != nil {
		return x, err
	}
	others := slices.DeleteFunc(x.runIDs(), func(runID string) bool {
		_, here := slices.BinarySearch(runIDs, runID)
		return here
	})
	return p.settleAll(ctx, x, others)
}

// claim checks the bucket's format, and states it if the bucket is new.
func (b *Bucket) claim(ctx context.Context) error {
	if stated, err := b.checkFormat(ctx); stated || err != nil {
		return err
	}
	return b.putText(ctx, formatKey, fmt.Sprintln(store.Format))
}

func (b *Bucket) putText(ctx context.Context, key, text string) error {
	return b.put(ctx, key, "", 0, func() io.Reader { return strings.NewReader(text) })
}

func (p *push) localRuns() ([]string, error) {
	var runIDs []string
	for _, place := range []*store.Warehouse{p.from, p.from.TrashView()} {
		files, problems, err := place.Files(results)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			runIDs = append(runIDs, file.RunID)
		}
		for _, problem := range problems {
			p.report.Warnings = append(p.report.Warnings, "skipped "+problem.String())
		}
	}
	return runIDs, nil
}

// sendRun logs the version last, since that makes the run exist.
func (p *push) sendRun(ctx context.Context, r *run) error {
	defer p.step()
	if err := p.adopt(ctx, r); err != nil {
		return err
	}
	file, err := p.from.Snapshot(results, r.id)
	if err != nil {
		return err
	}
	defer file.Close()
	version, logged := r.logged(file)
	if !logged {
		if version, err = file.Check(); err != nil {
			return damagedHere(file, err)
		}
	}
	change := store.Unchanged
	if !version.Removed {
		if change, err = p.sendDetails(ctx, r); err != nil {
			return err
		}
	}
	behind := len(r.versions) > 0 && r.newest().Replaces(version)
	// A correction that has lost is logged too, so that none vanishes. A second import is not.
	if !logged && (!behind || !version.IsImport()) {
		if !behind {
			change = changeTo(r, version)
		}
		if err := p.putFile(ctx, versionKey(r.id, version), file); err != nil {
			return err
		}
		r.versions = append(r.versions, version)
		p.touch(r) // another push may have written its objects since the listing, and not have seen this entry
	}
	p.record(func(report *Report) {
		if change != store.Unchanged {
			report.Changes[r.id] = change
		}
		if behind {
			report.Behind++
		}
	})
	return p.settle(ctx, r)
}

func changeTo(r *run, version store.Version) store.Change {
	visible := r.exists() && !r.removed()
	switch {
	case version.Removed && visible:
		return store.Removed
	case version.Removed:
		return store.Unchanged
	case visible:
		return store.Corrected
	case r.exists():
		return store.Restored
	}
	return store.Added
}

// adopt logs a results file that came into the bucket by other means, which
// would otherwise be overwritten even if it is the later one.
func (p *push) adopt(ctx context.Context, r *run) error {
	if len(r.versions) > 0 || !r.in(results) {
		return nil
	}
	delivery, err := p.from.Receive() // only for its checks: nothing is declared arrived
	if err != nil {
		return err
	}
	key := runKey(results, r.id)
	version, _, err := p.download(ctx, delivery, results, r.id, key, nil)
	if _, endErr := delivery.Commit(); err != nil || endErr != nil {
		return errors.Join(err, endErr)
	}
	r.versions = append(r.versions, version)
	return p.copy(ctx, key, versionKey(r.id, version), version.Sum)
}

// sendDetails checks every file before it sends any.
func (p *push) sendDetails(ctx context.Context, r *run) (store.Change, error) {
	files := map[string]*store.Snapshot{}
	for _, table := range slices.DeleteFunc(slices.Clone(store.DetailTables), r.has) {
		file, err := p.from.Snapshot(table, r.id)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return store.Unchanged, err
		}
		defer file.Close()
		if _, err := file.Check(); err != nil {
			return store.Unchanged, damagedHere(file, err)
		}
		files[table] = file
	}
	change := store.Unchanged
	for table, file := range files {
		if err := p.sendDetail(ctx, r, table, file); err != nil {
			return store.Unchanged, err
		}
		change = store.Completed
	}
	return change, nil
}

// sendDetail logs the checksum first, so that whichever of two uploads stays has one.
func (p *push) sendDetail(ctx context.Context, r *run, table string, file *store.Snapshot) error {
	if !slices.Contains(r.sums[table], file.Sum) {
		if err := p.putText(ctx, sumKey(r.id, table, file.Sum), ""); err != nil {
			return err
		}
	}
	p.touch(r)
	r.objects[table] = file.Sum
	return p.putFile(ctx, runKey(table, r.id), file)
}

func (p *push) putFile(ctx context.Context, key string, file *store.Snapshot) error {
	err := p.put(ctx, key, file.Sum, file.Size, file.Content)
	if err == nil {
		p.moved(file.Size)
	}
	return err
}

func damagedHere(file *store.Snapshot, err error) error {
	return fmt.Errorf("%s is %w; perfdb verify says how to repair it", file.Path(), err)
}
