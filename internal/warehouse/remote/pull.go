package remote

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"perfdb/internal/warehouse/store"
)

// PullOptions narrow and watch a pull.
type PullOptions struct {
	NoRequests bool
	// Choose, if set, picks the runs to fetch from the results of all. Runs that are
	// here already get their corrections regardless, even where it fails.
	Choose   func(ctx context.Context, all store.Remainder) (runIDs []string, err error)
	Ref      string // what Choose stands for, by which a gate can ask for this pull again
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
	// unlisted is set where the folders of the detail tables were not listed, and are asked run by run.
	unlisted bool
	// lacksResults is set where damage kept some run's results from the parts.
	lacksResults bool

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
	if _, err := b.checkFormat(ctx); err != nil {
		return p.finish(nil), err
	}
	note, err := into.BeginPull(ctx, b.location.URL(), options.Ref)
	if err != nil {
		return p.finish(nil), err
	}
	defer note.Close()
	x, err := p.survey(ctx, options.Choose != nil)
	if err != nil {
		return p.finish(nil), err
	}
	all := store.Remainder{URL: b.location.URL(), Dir: note.Earlier.Dir}
	var noChoice error
	if options.Choose != nil {
		all.Parts, err = p.gather(ctx, x.existing(), note.Earlier)
		if err != nil {
			return p.finish(x), err
		}
		var runIDs []string
		runIDs, noChoice = options.Choose(ctx, all)
		p.choose(runIDs)
	}
	err = p.fetchAll(ctx, x)
	if err == nil && options.Choose == nil && len(p.heldBack) > 0 {
		all.Parts, err = p.gather(ctx, p.heldBack, note.Earlier)
	}
	if err == nil {
		err = p.noteLeft(note, x, all.Parts)
	}
	return p.finish(x), cmp.Or(err, noChoice)
}

// noteLeft counts a damaged run among those that were left out, so that it stops only the gates that need it.
// That takes its results. Without them, or where an older version may be here, the remainder stays unknown.
func (p *pull) noteLeft(note *store.Pull, x *index, parts []store.PackPart) error {
	isHere := func(r *run) bool { return p.into.Has(results, r.id) || p.into.TrashView().Has(results, r.id) }
	if p.lacksResults || slices.ContainsFunc(p.heldBack, isHere) {
		return nil
	}
	var revised []string
	for _, r := range x.existing() {
		if len(r.versions) > 1 || r.removed() {
			revised = append(revised, r.id)
		}
	}
	return note.Finish(parts, revised)
}

// survey spares an empty warehouse the listing of the files of all the runs that it does not want.
func (p *pull) survey(ctx context.Context, isChoosing bool) (*index, error) {
	if isChoosing {
		here, err := p.into.Here()
		if err != nil {
			return nil, err
		}
		p.unlisted = len(here) == 0
	}
	if p.unlisted {
		return survey(ctx, p.listRuns, []string{results})
	}
	return survey(ctx, p.listRuns, runFolders())
}

func (p *pull) choose(runIDs []string) {
	p.chosen = map[string]bool{}
	for _, runID := range runIDs {
		p.chosen[runID] = true
	}
}

func (p *pull) fetchAll(ctx context.Context, x *index) error {
	isHere, err := p.into.Here()
	if err != nil {
		return err
	}
	runs := slices.DeleteFunc(x.existing(), func(r *run) bool { return !p.isChosen(r) && !isHere[r.id] })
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
