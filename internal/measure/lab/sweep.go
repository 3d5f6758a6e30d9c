package lab

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"perfdb/schema"
)

// An Outcome is what a trial left in the warehouse.
type Outcome struct {
	Rows []schema.Result // as stored; none where no point finished
	// Failure is that of the first launch that failed. One log a setup is
	// enough to read, and the rows keep the others.
	Failure *Failure
}

// Sweep measures every repeat of the trials, and returns an outcome for each.
// Whatever its error, the finished points are published.
func (l Lab) Sweep(ctx context.Context, trials []Trial) ([]Outcome, error) {
	outcomes := make([]Outcome, len(trials))
	runs, err := l.openAll(trials)
	if err == nil {
		err = launchInTurns(ctx, runs, outcomes)
	}
	for i, run := range runs {
		rows, publishErr := run.Publish()
		outcomes[i].Rows = rows
		err = errors.Join(err, publishErr)
	}
	return outcomes, err
}

// openAll returns the runs that it has opened also with an error.
func (l Lab) openAll(trials []Trial) ([]*Run, error) {
	var runs []*Run
	for _, trial := range trials {
		run, err := l.Open(trial)
		if err != nil {
			return runs, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

// launchInTurns goes A B A B, so that drift cannot pose as a difference.
func launchInTurns(ctx context.Context, runs []*Run, outcomes []Outcome) error {
	for slices.ContainsFunc(runs, (*Run).Pending) {
		for i, run := range runs {
			if !run.Pending() {
				continue
			}
			launch, err := run.Launch(ctx)
			outcomes[i].Failure = cmp.Or(outcomes[i].Failure, launch.Failure)
			if err != nil {
				return err
			}
			isLastWord := outcomes[i].Failure == launch.Failure && !slices.ContainsFunc(runs, (*Run).Pending)
			if launch.Failure != nil && !isLastWord { // a sweep may go on for hours
				run.observer.Warn(launch.Failure.summary())
			}
		}
	}
	return nil
}
