package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"perfdb/internal/warehouse/store"
)

// A transfer is mostly waiting.
const parallelRuns = 16

// A Report says what a push or a pull did, also where it ended early.
type Report struct {
	Changes map[string]store.Change // by run id, of those that changed at the receiving end
	Bytes   int64
	// Behind counts the runs of which the receiving end has a newer version.
	Behind int
	// Shared counts the runs that the bucket holds, less the removed ones.
	Shared int
	// Damaged names each file for which a run was left out, with the way to repair it.
	Damaged []string
	// Stale names each run that a push held back, with the change that it would have undone.
	Stale    []string
	Warnings []string
}

// Count returns how many runs had a kind of change.
func (r Report) Count(kind store.Change) (count int) {
	for _, change := range r.Changes {
		if change == kind {
			count++
		}
	}
	return count
}

// A Progress hears how many of the runs have been dealt with. Its calls never overlap.
type Progress func(done, total int, bytes int64)

// A tally is a Report that goroutines fill.
type tally struct {
	mu          sync.Mutex
	report      Report
	heldBack    []*run // for the damage that the report names
	done, total int
	progress    Progress
}

func newTally(progress Progress) *tally {
	return &tally{report: Report{Changes: map[string]store.Change{}}, progress: progress}
}

func (t *tally) record(change func(*Report)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.report)
}

func (t *tally) warnf(format string, args ...any) {
	t.record(func(report *Report) { report.Warnings = append(report.Warnings, fmt.Sprintf(format, args...)) })
}

func countPoints(version store.Version) string {
	return english.Plural(int(version.Extent.Rows), "point", "")
}

func (t *tally) moved(bytes int64) { t.record(func(r *Report) { r.Bytes += bytes }) }

func (t *tally) step() {
	t.record(func(r *Report) {
		t.done++
		if t.progress != nil {
			t.progress(t.done, t.total, r.Bytes)
		}
	})
}

// finish takes the bucket's last known state, if there is one.
func (t *tally) finish(x *index) Report {
	slices.Sort(t.report.Damaged)
	slices.Sort(t.report.Stale)
	slices.Sort(t.report.Warnings)
	t.report.Damaged = slices.Compact(t.report.Damaged)
	if x != nil {
		t.report.Warnings = append(t.report.Warnings, x.warnings()...)
		for _, r := range x.runs {
			if r.exists() && !r.removed() {
				t.report.Shared++
			}
		}
	}
	return t.report
}

// each works on several runs at once. A damaged file costs only its own run;
// any other failure would meet the rest too, and stops them.
func (t *tally) each(ctx context.Context, runs []*run, work func(context.Context, *run) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRuns)
	for _, r := range runs {
		if groupCtx.Err() != nil {
			break
		}
		group.Go(func() error {
			err := work(groupCtx, r)
			if errors.Is(err, store.ErrDamaged) {
				t.record(func(report *Report) {
					report.Damaged = append(report.Damaged, err.Error())
					t.heldBack = append(t.heldBack, r)
				})
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
