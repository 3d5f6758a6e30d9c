package remote

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"perfdb/internal/warehouse/store"
)

// PushOptions narrow and watch a push.
type PushOptions struct {
	Only     []string // run ids; nil is all, the trash included
	Progress Progress
	// HoldStale leaves out a run that would undo a change which the warehouse has not seen. Otherwise it is a warning.
	HoldStale bool
}

type push struct {
	*Bucket
	*tally
	from    *store.Warehouse
	ranker  ranker
	touched map[string]bool // runs whose log, or whose objects in the table folders, were changed

	holdStale bool
}

// Push adds what the bucket lacks of the warehouse's runs, corrections and
// removals, and finishes what any earlier push left undone.
func (b *Bucket) Push(ctx context.Context, from *store.Warehouse, options PushOptions) (Report, error) {
	p := &push{b, newTally(options.Progress), from, newRanker(b, from), map[string]bool{}, options.HoldStale}
	x, err := p.send(ctx, options.Only)
	if err != nil {
		return p.finish(x), err
	}
	if err := p.repack(ctx, x); err != nil && ctx.Err() == nil {
		p.warnf("the runs are pushed, but a pull by REF will be slow until a push can write the remote's pack: %v", err)
	}
	return p.finish(x), ctx.Err()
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
	if x, err = survey(ctx, p.list, runFolders()); err != nil {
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
	version, err := p.ranker.rankWith(ctx, r, p.from, file)
	if err != nil {
		return err
	}
	held, err := p.holdsBack(ctx, r, file, version)
	if held || err != nil {
		return err
	}
	change := store.Unchanged
	if !version.Removed {
		change, err = p.sendDetails(ctx, r, version)
		if err != nil {
			return err
		}
	}
	logChange, err := p.sendResults(ctx, r, file, version)
	if err != nil {
		return err
	}
	p.changed(r, change)
	p.changed(r, logChange)
	return p.promoteAndSettle(ctx, r)
}

// changed records a change. That a run has gained files counts only where nothing else happened to it.
func (p *push) changed(r *run, change store.Change) {
	p.record(func(report *Report) {
		earlier := report.Changes[r.id]
		if change != store.Unchanged && (earlier == store.Unchanged || earlier == store.Completed) {
			report.Changes[r.id] = change
		}
	})
}

func (p *push) sendResults(
	ctx context.Context, r *run, file *store.Snapshot, version store.Version,
) (store.Change, error) {
	behind := len(r.versions) > 0 && r.highest().Replaces(version)
	if behind {
		p.record(func(report *Report) { report.Behind++ })
	}
	if entry, logged := r.logged(file); logged {
		if r.sizes[versionKey(r.id, entry)] == file.Size {
			return store.Unchanged, nil
		}
		return store.Completed, p.logVersion(ctx, r, file, entry) // it has been cut short
	}
	if !behind {
		return changeTo(r, version), p.logVersion(ctx, r, file, version)
	}
	// A correction that has lost is logged too, so that none vanishes. A second import is not.
	if version.IsImport() {
		return store.Unchanged, nil
	}
	if highest := r.highest(); highest.Extent != version.Extent {
		p.warnf("run %s: the remote has %s and this warehouse a partial copy with %d, so a tag or a removal "+
			"made here does not count; perfdb pull brings the rest", r.id, countPoints(highest), version.Extent.Rows)
	}
	if err := p.reissue(ctx, r, version); err != nil { // first, so that no client ever takes the loser
		return store.Unchanged, err
	}
	return store.Unchanged, p.logVersion(ctx, r, file, version)
}

func (p *push) logVersion(ctx context.Context, r *run, file *store.Snapshot, version store.Version) error {
	if err := p.putFile(ctx, versionKey(r.id, version), file); err != nil {
		return err
	}
	r.log(version, file.Size)
	p.touch(r) // another push may have written its objects since the listing, and not have seen this entry
	return nil
}

// reissue logs the highest version again, just after a lower one that is later.
// Perfdb 0.1.0 goes by time alone, and so pulls the right one too.
func (p *push) reissue(ctx context.Context, r *run, lower store.Version) error {
	highest := r.highest()
	if highest.CompareTimes(lower) >= 0 {
		return nil
	}
	file, _, err := p.readVersion(ctx, r.id, highest)
	if err != nil {
		return err
	}
	file, err = file.Reissue(lower.UpdatedAt.Add(time.Microsecond))
	if err != nil {
		return err
	}
	version, err := file.Check()
	if err != nil {
		return err
	}
	p.ranker.remember(r.id, version)
	return p.logVersion(ctx, r, file, version)
}

// promoteAndSettle makes the highest of a run's ranked versions the latest, and the one in the table folders.
func (p *push) promoteAndSettle(ctx context.Context, r *run) error {
	if len(r.versions) == 0 {
		return nil
	}
	latest := r.latest()
	if highest := r.highest(); highest.Compare(latest) > 0 {
		if err := p.reissue(ctx, r, latest); err != nil {
			return err
		}
		p.changed(r, store.Corrected)
		if latest.Extent != highest.Extent {
			p.warnf("run %s: the version with %s takes the place of a later, partial copy with %d; "+
				"a tag or a removal made on that copy does not count, and stays in %s",
				r.id, countPoints(highest), latest.Extent.Rows, p.name(versionKey(r.id, latest)))
		}
	}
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
	key := runKey(results, r.id)
	version, err := p.inspect(ctx, results, r.id, key, nil)
	if err != nil {
		return err
	}
	r.log(version, r.objects[results].size)
	return p.copy(ctx, key, versionKey(r.id, version), version.Sum)
}

func (p *push) putFile(ctx context.Context, key string, file *store.Snapshot) error {
	err := p.put(ctx, key, file.Sum, file.Size, file.Content)
	if err == nil {
		p.moved(file.Size)
	}
	return err
}
