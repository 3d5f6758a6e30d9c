package judging

import (
	"context"
	"slices"

	"perfdb/internal/judge"
	"perfdb/internal/judge/tuner"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// Tuning says what some launches came to. Its claim is what compare says of the final ones.
func Tuning(
	ctx context.Context, runs warehouse.Reader, problem tuner.Problem, launches []tuner.Launch,
) (*tuner.Result, error) {
	open := func() (warehouse.Reader, error) { return runs, nil }
	if err := new(Shifts).Bar(ctx, open, problem, launches); err != nil {
		return nil, err
	}
	sides := problem.Finalists(launches)
	if sides == nil {
		return problem.Conclude(launches, nil), nil
	}
	options := judge.CompareOptions{Metrics: []schema.Metric{problem.Metric}, MaxShift: problem.MaxShift}
	comparison, err := CompareSides(ctx, runs, sides, options)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	result := problem.Conclude(launches, comparison)
	if err != nil { // the search is worth showing all the same
		result.Warnf(judge.Serious, "the final launches are not compared: %v", err)
	}
	return result, nil
}

// Shifts holds the token rows of one tuning's launches to the reference's, and reads those of each
// launch at most once. The zero value is ready.
type Shifts struct {
	probes   judge.Probes
	failures map[string]string // by run id
}

// Bar fails the launches whose answers lie past the problem's MaxShift, or are broken
// in a way that only token rows show. It calls open only where it needs such rows.
func (s *Shifts) Bar(
	ctx context.Context, open func() (warehouse.Reader, error), problem tuner.Problem, launches []tuner.Launch,
) error {
	reference := problem.AnswersOf(launches)
	if !reference.IsProbed() {
		return nil
	}
	if s.failures == nil {
		s.failures = map[string]string{}
	}
	for i, launch := range launches {
		isInDoubt := problem.MaxShift.IsSet() || launch.Probed.MayBeBroken(reference)
		if !isInDoubt || launch.Failure != "" || slices.Equal(launch.Setup, problem.Reference()) {
			continue
		}
		runID := launch.Probed.RunID
		if _, known := s.failures[runID]; !known {
			runs, err := open()
			if err != nil {
				return err
			}
			f, err := withProbes(ctx, runs, &s.probes, func() (judge.Fidelity, error) {
				return judge.NewFidelity(reference.Alone(), launch.Probed.Alone(), problem.MaxShift, &s.probes), nil
			})
			if err != nil {
				return err
			}
			s.failures[runID] = f.Failure
			s.probes.Keep(reference.RunID)
		}
		launches[i].Failure = s.failures[runID]
	}
	return nil
}
