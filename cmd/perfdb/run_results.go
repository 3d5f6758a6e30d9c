package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"perfdb/internal/experiment"
	"perfdb/internal/render"
	"perfdb/runner"
	"perfdb/schema"
)

func (r *runRequest) printResults(env *environment, runs [][]schema.Result) {
	if !env.out.ForPeople() && len(runs) > 0 {
		env.out.Rows(slices.Concat(runs...))
	}
	for i, rows := range runs {
		prose := env.log
		if env.out.ForPeople() {
			if prose = env.out; i > 0 {
				env.out.Gap()
			}
			env.out.Heading(render.Title(rows[0]))
			env.out.Results(rows)
		}
		if job, err := r.runs[0].Spec.Job(1); err == nil && job.FindMax && rows[0].RunStatus == schema.RunComplete {
			prose.Answers(runner.Answers(rows, job.SLO))
		}
		env.log.Warnings(render.PointWarnings(rows)...)
		env.log.Notef("stored as run %s in %s", rows[0].RunID, env.store.Dir())
	}
}

// conclude does what follows a finished experiment, and chooses its error.
func (r *runRequest) conclude(_ context.Context, _ *environment, outcome experiment.Outcome) error {
	return failureOf(outcome)
}

func failureOf(outcome experiment.Outcome) error {
	rows := slices.Concat(outcome.Runs...)
	failed := slices.DeleteFunc(slices.Clone(rows), func(row schema.Result) bool { return row.Status != schema.StatusFailed })
	if len(failed) == 0 {
		return outcome.LaunchFailures
	}
	return errors.Join(outcome.LaunchFailures,
		fmt.Errorf("%d of %s failed, and are stored so; the warnings say why", len(failed), render.Count(len(rows), "point")))
}
