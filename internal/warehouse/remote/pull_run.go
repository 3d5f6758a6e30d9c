package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"perfdb/internal/warehouse/store"
)

func (p *pull) fetchRun(ctx context.Context, delivery *store.Delivery, r *run) error {
	defer p.step()
	here, err := p.localVersion(ctx, r)
	if err != nil {
		return err
	}
	arrival := store.Arrival{RunID: r.id}
	arrival.Version, err = p.fetchResults(ctx, delivery, r, here)
	if err != nil {
		return err
	}
	current := here
	if arrival.Version != nil {
		current = arrival.Version
	}
	has := map[string]bool{requests: p.into.Has(requests, r.id), probes: p.into.Has(probes, r.id)}
	for _, table := range p.tables {
		if current.Removed {
			break
		}
		fetched, err := p.fetchIfNeeded(ctx, delivery, r, table, here, *current)
		if err != nil {
			return err
		}
		has[table] = has[table] || fetched != nil
		if fetched != nil && table == requests {
			p.warnIfPartial(r, *current, *fetched)
		}
	}
	if here == nil && len(p.tables) > 0 {
		arrival.Lacks = p.lacking(r, *current, has)
	}
	delivery.Arrived(arrival)
	p.noteUnpushed(r, here, arrival)
	return nil
}

// lacking names the tables without whose rows a new run comes.
func (p *pull) lacking(r *run, version store.Version, has map[string]bool) (tables []string) {
	if !has[requests] {
		tables = append(tables, requests)
	}
	if has[probes] || !version.Probed {
		return tables
	}
	if !version.Removed {
		p.warnf("run %s: the remote lacks the rows of its fidelity probe; "+
			"push from a machine that has them, with a perfdb later than 0.1.0", r.id)
	}
	return append(tables, probes)
}

// localVersion ranks the run's versions, and returns nil for a run that is not here.
func (p *pull) localVersion(ctx context.Context, r *run) (*store.Version, error) {
	file, err := p.into.Snapshot(results, r.id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, p.ranker.rank(ctx, r)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	version, err := p.ranker.rankWith(ctx, r, p.into, file)
	if damage, ok := errors.AsType[localDamage](err); ok {
		return nil, fmt.Errorf("%s is %w; delete it and pull again", damage.path, damage.cause)
	}
	if err == nil {
		err = p.warnIfStale(ctx, r, file, version)
	}
	return &version, err
}

// fetchResults returns nil unless the bucket's version is the higher.
func (p *pull) fetchResults(
	ctx context.Context, delivery *store.Delivery, r *run, here *store.Version,
) (*store.Version, error) {
	if len(r.versions) == 0 { // copied there by other means, so only the file can say
		version, err := p.fetch(ctx, delivery, results, r.id, runKey(results, r.id), nil)
		if err != nil || here != nil && !version.Replaces(*here) {
			return nil, err
		}
		return &version, nil
	}
	highest := r.highest()
	if here != nil && !highest.Replaces(*here) {
		return nil, nil
	}
	key := versionKey(r.id, highest)
	version, err := p.fetch(ctx, delivery, results, r.id, key, []string{highest.Sum})
	if err == nil && !version.UpdatedAt.Equal(highest.UpdatedAt) {
		err = p.damagedThere(key, errMisnamed)
	}
	version.Removed = highest.Removed
	return &version, err
}

// fetchIfNeeded returns nil unless it has fetched a file of a detail table.
// Of that and one that is here, the delivery keeps the fuller.
func (p *pull) fetchIfNeeded(
	ctx context.Context, delivery *store.Delivery, r *run, table string, here *store.Version, current store.Version,
) (*store.Version, error) {
	switch {
	case !p.into.Has(table, r.id):
		if !p.isChosen(r) {
			return nil, nil
		}
	case here != nil && current.Extent.Rows > here.Extent.Rows:
	case current.Extent.Rows > 0 && r.differsFrom(p.into, table):
		// Perfdb 0.1.0 pulls the results of a whole run, and keeps the other files of a partial copy.
		fetched, err := p.fetchDetail(ctx, delivery, r, table)
		if errors.Is(err, store.ErrDamaged) { // the one here will do
			return nil, nil
		}
		return fetched, err
	default:
		return nil, nil
	}
	return p.fetchDetail(ctx, delivery, r, table)
}

// fetchDetail trusts a checksum in the log over the listing, which is older.
func (p *pull) fetchDetail(
	ctx context.Context, delivery *store.Delivery, r *run, table string,
) (*store.Version, error) {
	isExpected := r.has(table) || len(r.sums[table]) > 0
	if !isExpected && !p.unlisted {
		return nil, nil
	}
	for _, folder := range []string{table, trashPrefix + table} {
		version, err := p.fetch(ctx, delivery, table, r.id, runKey(folder, r.id), r.sums[table])
		if !isNotFound(err) {
			return &version, err
		}
	}
	if isExpected {
		p.warnf("%s is gone; a push from a machine that has it puts it back", p.name(runKey(table, r.id)))
	}
	return nil, nil
}

func (p *pull) warnIfPartial(r *run, run, requestRows store.Version) {
	if requestRows.Extent.Rows < run.Requests {
		p.warnf("run %s: the remote has only %d of its %d request rows; "+
			"push from a machine that has them all, with a perfdb later than 0.1.0",
			r.id, requestRows.Extent.Rows, run.Requests)
	}
}

func (p *pull) fetch(
	ctx context.Context, delivery *store.Delivery, table, runID, key string, sums []string,
) (store.Version, error) {
	version, size, err := p.download(ctx, delivery, table, runID, key, sums)
	if err == nil {
		p.moved(size)
	}
	return version, err
}

func (b *Bucket) download(
	ctx context.Context, delivery *store.Delivery, table, runID, key string, sums []string,
) (version store.Version, size int64, err error) {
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

// noteUnpushed reports on a version that only this machine has.
func (p *pull) noteUnpushed(r *run, here *store.Version, arrival store.Arrival) {
	if here == nil || len(r.versions) == 0 {
		return
	}
	if slices.ContainsFunc(r.versions, func(v store.Version) bool { return v.Compare(*here) == 0 }) {
		return
	}
	p.record(func(report *Report) {
		p.unpushed[r.id] = true
		if arrival.Version == nil {
			report.Behind++
		}
	})
}
