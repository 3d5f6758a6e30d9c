// Package tuning is the use case of `perfdb tune`: a loop that asks package tuner
// what to launch, and has a study launch it.
package tuning

import (
	"context"
	"slices"

	"perfdb/internal/app/judging"
	"perfdb/internal/app/running"
	"perfdb/internal/app/study"
	"perfdb/internal/judge/tuner"
	"perfdb/internal/plan/spec"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// DefaultBudget is the launches of a tuning that names none.
const DefaultBudget = 30

// A Tuning is a request, understood and checked.
type Tuning struct {
	Study   *study.Study
	Problem tuner.Problem
	// First is the launch of the reference.
	First running.Plan
	// WhyProbed says why the launches are probed although nobody asked for it, or is "".
	WhyProbed string
	// Open gives the token rows of launches that were probed.
	Open running.OpenReader

	shifts judging.Shifts
}

// Run launches until the tuner has no more to ask.
func (t *Tuning) Run(ctx context.Context, launcher study.Launcher) error {
	for {
		launches, err := t.read(launcher.Launches())
		if err != nil {
			return err
		}
		if err := t.shifts.Bar(ctx, t.Open.Current, t.Problem, launches); err != nil {
			return err
		}
		step, more := t.Problem.Next(launches)
		if !more {
			return nil
		}
		_, err = launcher.Launch(ctx, study.Step{
			Variant: variantOf(t.Problem.Space, step.Setup), Stage: step.Stage,
			Expected: t.Problem.Expected(launches, step),
			Adjust:   func(job *spec.Job) { job.StartFrom = lastAnswers(launches, step.Setup) },
		})
		if err != nil {
			return err
		}
	}
}

// Result says what the launches came to. There must be one.
func (t *Tuning) Result(ctx context.Context, runs warehouse.Reader, launched []study.Launch) (*tuner.Result, error) {
	launches, err := t.read(launched)
	if err != nil {
		return nil, err
	}
	return judging.Tuning(ctx, runs, t.Problem, launches)
}

func (t *Tuning) read(launched []study.Launch) ([]tuner.Launch, error) {
	var runs [][]schema.Result
	for _, launch := range launched {
		runs = append(runs, launch.Rows)
	}
	return t.Problem.ReadAll(runs)
}

// lastAnswers lists the loads that have held, of which a search starts from the last: the setup's own, if it has any.
func lastAnswers(launches []tuner.Launch, setup tuner.Setup) []schema.Workload {
	var others, own []schema.Workload
	for _, launch := range launches {
		if slices.Equal(launch.Setup, setup) {
			own = append(own, launch.Loads...)
		} else {
			others = append(others, launch.Loads...)
		}
	}
	return append(others, own...)
}

func variantOf(space tuner.Space, setup tuner.Setup) spec.Variant {
	var variant spec.Variant
	for f, flag := range space.Flags {
		variant = variant.With(flag.Name, flag.Values[setup[f]])
	}
	return variant
}
