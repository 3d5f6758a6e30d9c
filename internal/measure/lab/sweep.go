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
	l.Budget = budgetFor(trials)
	return l.sweep(ctx, trials, launchInTurns)
}

// A Chooser takes the rows of each trial, and returns those to launch once more. None ends the sweep.
type Chooser func(rows [][]schema.Result) ([]int, error)

// SweepUntil is Sweep, followed by rounds of the launches that choose asks for,
// while the lab's budget covers a whole round.
func (l Lab) SweepUntil(ctx context.Context, trials []Trial, choose Chooser) ([]Outcome, error) {
	return l.sweep(ctx, trials, func(ctx context.Context, runs []*Run, outcomes []Outcome) error {
		err := launchInTurns(ctx, runs, outcomes)
		if err == nil {
			err = l.launchRounds(ctx, runs, outcomes, choose)
		}
		for _, run := range runs {
			run.cutShort = err != nil // none is complete while another may need it
		}
		return err
	})
}

func (l Lab) launchRounds(ctx context.Context, runs []*Run, outcomes []Outcome, choose Chooser) error {
	for {
		rows := make([][]schema.Result, len(runs))
		for i, run := range runs {
			rows[i] = run.record.rows()
		}
		round, err := choose(rows)
		if err != nil || len(round) == 0 || len(round) > l.Budget.Left() {
			return err
		}
		for _, i := range round {
			launch, err := runs[i].Launch(ctx)
			outcomes[i].Failure = cmp.Or(outcomes[i].Failure, launch.Failure)
			if err != nil {
				return err
			}
		}
	}
}

func (l Lab) sweep(
	ctx context.Context, trials []Trial, launch func(context.Context, []*Run, []Outcome) error,
) ([]Outcome, error) {
	outcomes := make([]Outcome, len(trials))
	runs, err := l.openAll(trials)
	if err == nil {
		err = launch(ctx, runs, outcomes)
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
