package running

import (
	"context"
	"fmt"
	"slices"
	"time"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// An OpenReader returns the warehouse's reader. A run that is neither compared
// nor gated never calls it, and so never waits for an index.
type OpenReader func() (warehouse.Reader, error)

// Current returns a reader that sees the runs which were just stored.
func (open OpenReader) Current() (warehouse.Reader, error) {
	runs, err := open()
	if err != nil {
		return nil, err
	}
	runs.Refresh()
	return runs, nil
}

// ValidateGates finds, before any load is sent, what would stop a run from being
// checked. It returns the gates that have no history yet.
func (p Plan) ValidateGates(ctx context.Context, open OpenReader) (withoutHistory []string, err error) {
	for _, trial := range p.Trials {
		against := trial.Job.Check
		if against == "" {
			continue
		}
		runs, err := open()
		if err != nil {
			return nil, fmt.Errorf("--check: %w", err)
		}
		hasLimits, err := judging.ValidateAgainst(ctx, runs, against, trial.Labels.Name)
		if err != nil {
			return nil, fmt.Errorf("--check: %w", err)
		}
		if !hasLimits && !slices.Contains(withoutHistory, against) {
			withoutHistory = append(withoutHistory, against)
		}
	}
	return withoutHistory, nil
}

// Check holds the run against its gate. It returns nil where there is none.
func (r Run) Check(ctx context.Context, open OpenReader, now time.Time) (*judge.Check, error) {
	if r.Trial.Job.Check == "" {
		return nil, nil
	}
	runs, err := open.Current()
	if err != nil {
		return nil, err
	}
	return judging.Check(ctx, runs, judging.CheckRequest{Ref: r.Rows[0].RunID, Against: r.Trial.Job.Check, Now: now})
}

// Compare compares a sweep's setups with the first, or returns nil where fewer
// than two were measured. It uses only this sweep's runs, whose launches took
// turns, and not older ones of the same names.
func (o Outcome) Compare(ctx context.Context, open OpenReader) (*judge.Comparison, error) {
	var sides []schema.Selection
	for _, run := range o.Runs {
		if slices.ContainsFunc(run.Rows, func(row schema.Result) bool { return row.Status == schema.StatusOK }) {
			sides = append(sides, schema.Selection{Ref: run.Rows[0].Name, Single: true, Rows: run.Rows})
		}
	}
	if len(sides) < 2 {
		return nil, nil
	}
	runs, err := open.Current()
	if err != nil {
		return nil, err
	}
	var options judge.CompareOptions
	if metric := o.Runs[0].Trial.Job.Metric; metric != nil {
		options.Metrics = []schema.Metric{*metric}
	}
	return judging.CompareSides(ctx, runs, sides, options)
}
