package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"gocloud.dev/gcerrors"

	"perfdb/internal/warehouse/store"
)

// Each further round takes another machine changing the same run at the same moment.
const mostRounds = 20

// settleAll settles the runs named, and then looks again at every run that this
// push has changed, until it has changed none. Two machines may overwrite each
// other in the table folders, but the later one then sees the other's log entry.
func (p *push) settleAll(ctx context.Context, x *index, runIDs []string) (*index, error) {
	settle := p.settle
	for range mostRounds {
		runs := make([]*run, len(runIDs))
		for i, runID := range runIDs {
			runs[i] = x.run(runID)
		}
		if err := p.each(ctx, runs, settle); err != nil || len(p.touched) == 0 {
			return x, err
		}
		runIDs = slices.Collect(maps.Keys(p.touched))
		clear(p.touched)
		next, err := survey(ctx, p.listRuns, runFolders())
		if err != nil {
			return x, err
		}
		next.strays = x.strays
		x = next
		settle = p.rankAndSettle
	}
	return x, fmt.Errorf("the files of run %s in %s do not stay as they are written; push again later", runIDs[0], p.location)
}

func (p *push) rankAndSettle(ctx context.Context, r *run) error {
	if err := p.ranker.rank(ctx, r); err != nil {
		return err
	}
	return p.promoteAndSettle(ctx, r)
}

func (p *push) touch(r *run) {
	p.record(func(*Report) { p.touched[r.id] = true })
}

// settle makes a run's objects in the table folders agree with the log.
func (p *push) settle(ctx context.Context, r *run) error {
	if len(r.versions) == 0 {
		return nil
	}
	var err error
	if r.latest().Removed {
		err = p.withdraw(ctx, r)
	} else {
		err = p.present(ctx, r)
	}
	if isNotFound(err) { // another push has moved it since the listing
		p.touch(r)
		return nil
	}
	return err
}

// present never deletes from the trash, so no race with withdraw can lose both copies.
func (p *push) present(ctx context.Context, r *run) error {
	for _, table := range store.DetailTables {
		if !r.in(table) && r.in(trashPrefix+table) {
			p.touch(r)
			if err := p.copy(ctx, runKey(trashPrefix+table, r.id), runKey(table, r.id), ""); err != nil {
				return err
			}
		}
	}
	if current, err := p.isCurrent(ctx, r); current || err != nil {
		return err
	}
	version := r.latest()
	key := versionKey(r.id, version)
	err := p.copy(ctx, key, runKey(results, r.id), version.Sum)
	if gcerrors.Code(err) == gcerrors.FailedPrecondition {
		return p.damagedThere(key, errChecksum)
	}
	p.touch(r)
	return err
}

func (p *push) isCurrent(ctx context.Context, r *run) (bool, error) {
	listed, exists := r.objects[results]
	latest := r.latest()
	// With one version, no other can have been written.
	isOnlyOne := len(r.versions) == 1 && listed.size == r.sizes[versionKey(r.id, latest)]
	if !exists || isOnlyOne || listed.sum == latest.Sum {
		return exists, nil
	}
	var sum string
	err := p.get(ctx, runKey(results, r.id), func(content io.Reader) (err error) {
		sum, err = store.Checksum(content)
		return err
	})
	if err == nil && !slices.ContainsFunc(r.versions, func(v store.Version) bool { return v.Sum == sum }) {
		p.changed(r, store.Completed) // it is damaged, and about to be mended
	}
	return sum == latest.Sum, err
}

// withdraw takes a run out of the table folders. The log keeps its results.
func (p *push) withdraw(ctx context.Context, r *run) error {
	for _, table := range store.Tables {
		if !r.in(table) {
			continue
		}
		p.touch(r)
		if table != results {
			if err := p.copy(ctx, runKey(table, r.id), runKey(trashPrefix+table, r.id), ""); err != nil {
				return err
			}
		}
		if err := p.delete(ctx, runKey(table, r.id)); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bucket) damagedThere(key string, err error) error {
	if wrapped, ok := errors.AsType[*failure](err); ok {
		err = wrapped.cause
	}
	return fmt.Errorf("%s is %w; delete that object, then push from a machine that has the run", b.name(key), err)
}
