package remote

import (
	"context"
	"fmt"

	"perfdb/internal/warehouse/store"
)

// conflictWith returns what a file that is not in the log would undo of the bucket's version, or nil.
// A partial copy has no say in the whole run, so only versions with the same points conflict.
func (b *Bucket) conflictWith(
	ctx context.Context, r *run, file *store.Snapshot, version store.Version,
) (*store.Conflict, error) {
	if _, logged := r.logged(file); logged || len(r.versions) == 0 {
		return nil, nil
	}
	highest := r.highest()
	if highest.Replaces(version) || highest.Extent != version.Extent {
		return nil, nil
	}
	theirs, _, err := b.readVersion(ctx, r.id, highest)
	if err != nil {
		return nil, err
	}
	return file.Undoes(theirs), nil
}

// holdsBack reports whether a run stays here, since it would undo a change that this warehouse has not
// seen. A removal always goes: the labels of a removed run steer nothing.
func (p *push) holdsBack(ctx context.Context, r *run, file *store.Snapshot, version store.Version) (bool, error) {
	conflict, err := p.conflictWith(ctx, r, file, version)
	if conflict == nil {
		return false, err
	}
	if !p.holdStale || conflict.Removes {
		p.warnf("run %s: the version here, made on a stale copy, overwrites %s", r.id, conflict.Describe())
		return false, nil
	}
	text := fmt.Sprintf("run %s would overwrite %s", r.id, conflict.Describe())
	p.record(func(report *Report) { report.Stale = append(report.Stale, text) })
	return true, nil
}

// warnIfStale tells of a change that a pull cannot bring, since the version here is the later one.
func (p *pull) warnIfStale(ctx context.Context, r *run, file *store.Snapshot, version store.Version) error {
	conflict, err := p.conflictWith(ctx, r, file, version)
	if conflict != nil {
		p.warnf("run %s: the version here, made on a stale copy, is later than the remote's and hides %s",
			r.id, conflict.Describe())
	}
	return err
}
