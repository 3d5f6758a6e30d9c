package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge"
	"perfdb/internal/measure/experiment"
	"perfdb/internal/output/view"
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
			env.out.Heading(view.Title(rows[0]))
			env.out.Print(view.Results(rows, env.out.Medium()))
		}
		if job, err := r.runs[0].Spec.Job(1); err == nil && job.FindMax && rows[0].RunStatus == schema.RunComplete {
			prose.Print(viewAnswers(runner.Answers(rows, job.SLO)))
		}
		env.log.Warnings(view.PointWarnings(rows)...)
		env.log.Notef("stored as run %s in %s", rows[0].RunID, env.store.Dir())
	}
}

// conclude compares a sweep's setups and gates each run, and chooses the error.
func (r *runRequest) conclude(ctx context.Context, env *environment, outcome experiment.Outcome) error {
	if results := env.out; !results.ForPeople() { // standard output stays one document
		env.out = env.log
		defer func() { env.out = results }()
	}
	measured := outcome.Runs
	for i := range r.members {
		if r.members[i].rows == nil && len(measured) > 0 {
			r.members[i].rows, measured = measured[0], measured[1:]
		}
	}
	r.compareSetups(ctx, env)
	gateErr := r.gate(ctx, env)
	return cmp.Or(failureOf(outcome), gateErr)
}

// compareSetups uses only this sweep's runs, whose launches took turns, and not
// older ones of the same names.
func (r *runRequest) compareSetups(ctx context.Context, env *environment) {
	var sides []schema.Selection
	for _, member := range r.members {
		if slices.ContainsFunc(member.rows, func(row schema.Result) bool { return row.Status == schema.StatusOK }) {
			sides = append(sides, schema.Selection{Ref: member.rows[0].Name, Single: true, Rows: member.rows})
		}
	}
	if len(sides) < 2 {
		return
	}
	env.out.Gap()
	var comparison *judge.Comparison
	db, err := env.query()
	if err == nil {
		comparison, err = judging.CompareSides(ctx, db, sides, judge.CompareOptions{})
	}
	if err != nil { // the runs are stored all the same
		env.log.Warnings("the setups are not compared: " + err.Error())
		return
	}
	env.out.Judged(view.Comparison(comparison, false, env.out.Medium()), env.log)
}

// gate checks every run. A lack of history gives way to any other outcome.
func (r *runRequest) gate(ctx context.Context, env *environment) (worst error) {
	for _, member := range r.members {
		if member.against == "" {
			continue
		}
		env.out.Gap()
		err := env.gateRun(ctx, member.rows[0].RunID, member.against)
		if err != nil && (worst == nil || errors.Is(worst, judge.ErrNoHistory)) {
			worst = err
		}
	}
	return worst
}

func failureOf(outcome experiment.Outcome) error {
	rows := slices.Concat(outcome.Runs...)
	failed := slices.DeleteFunc(slices.Clone(rows), func(row schema.Result) bool { return row.Status != schema.StatusFailed })
	if len(failed) == 0 {
		return outcome.LaunchFailures
	}
	return errors.Join(outcome.LaunchFailures,
		fmt.Errorf("%d of %s failed; the stored warnings say why", len(failed), view.Count(len(rows), "point")))
}
