package running

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"perfdb/internal/app"
	"perfdb/internal/app/sharing"
	"perfdb/internal/measure/lab"
	"perfdb/internal/slo"
	"perfdb/runner"
	"perfdb/schema"
)

// An Outcome is what a plan left in the warehouse.
type Outcome struct {
	// Runs has one for each setup that has a finished point, in the sweep's order.
	Runs []Run
	// LaunchFailures says why servers did not start or died, each with what its log says.
	LaunchFailures error
}

// A Run is a trial with its stored rows.
type Run struct {
	Trial lab.Trial
	Rows  []schema.Result
}

// Measure sends the load. Whatever its error, the finished points are stored
// and every server that it started is stopped.
func (p Plan) Measure(ctx context.Context, in lab.Lab) (Outcome, error) {
	measured, err := p.sweep(ctx, in)
	var outcome Outcome
	for _, trial := range p.Trials {
		result := lab.Outcome{Rows: trial.Earlier}
		if !isDone(trial.Earlier) {
			result, measured = measured[0], measured[1:]
		}
		if len(result.Rows) > 0 {
			outcome.Runs = append(outcome.Runs, Run{trial, result.Rows})
		}
		if result.Failure != nil {
			outcome.LaunchFailures = errors.Join(outcome.LaunchFailures, result.Failure)
		}
	}
	return outcome, err
}

// New returns the runs that were stored just now, and not before a sweep was resumed.
func (o Outcome) New() []Run {
	return slices.DeleteFunc(slices.Clone(o.Runs), func(run Run) bool { return isDone(run.Trial.Earlier) })
}

// NewRows returns the rows of the new runs.
func (o Outcome) NewRows() []schema.Result {
	var rows []schema.Result
	for _, run := range o.New() {
		rows = append(rows, run.Rows...)
	}
	return rows
}

// Failure reports the launches and the points that failed, or is nil.
func (o Outcome) Failure() error {
	rows := o.NewRows()
	failed := 0
	for _, row := range rows {
		if row.Status == schema.StatusFailed {
			failed++
		}
	}
	if failed == 0 {
		return o.LaunchFailures
	}
	text := fmt.Sprintf("%d of %s failed; the stored warnings say why", failed, english.Plural(len(rows), "point", ""))
	if at := slices.IndexFunc(rows, slo.IsUnmeasured); at >= 0 {
		text += "; to try the failed launches again: perfdb run --resume " + rows[at].RunID + " --start …"
	}
	return errors.Join(o.LaunchFailures, errors.New(text))
}

// Answers returns what a complete search found, and nothing for another run.
func (r Run) Answers() []runner.Answer {
	if !r.Trial.Job.FindMax || !isComplete(r.Rows) {
		return nil
	}
	return runner.Answers(r.Rows, r.Trial.Job.SLO)
}

// An interrupted run is pushed too, since its machine may be about to go, but nobody waits long for that.
const pushAfterSignal = 15 * time.Second

// Push uploads the new runs, and the removal of those that they took over.
func (o Outcome) Push(ctx context.Context, to sharing.Remote) (sharing.Transfer, error) {
	var changed [][]schema.Result
	for _, run := range o.New() {
		changed = append(changed, run.Rows)
		if len(run.Trial.Earlier) > 0 {
			changed = append(changed, run.Trial.Earlier)
		}
	}
	if len(changed) == 0 { // without a list, the whole warehouse would go
		return sharing.Transfer{}, nil
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), pushAfterSignal)
		defer cancel()
	}
	transfer, err := to.Push(ctx, app.RunIDs(changed))
	if err != nil {
		err = fmt.Errorf("push: %w\nthe results are safe in %s; perfdb push uploads them later",
			err, to.Warehouse.Dir())
	}
	return transfer, err
}
