package judging

import (
	"context"

	"perfdb/internal/judge"
	"perfdb/internal/judge/tuner"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// Tuning says what some launches came to. Its claim is what compare says of the final ones.
func Tuning(
	ctx context.Context, runs warehouse.Reader, problem tuner.Problem, launches []tuner.Launch,
) (*tuner.Result, error) {
	sides := problem.Finalists(launches)
	if sides == nil {
		return problem.Conclude(launches, nil), nil
	}
	comparison, err := CompareSides(ctx, runs, sides, judge.CompareOptions{Metrics: []schema.Metric{problem.Metric}})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	result := problem.Conclude(launches, comparison)
	if err != nil { // the search is worth showing all the same
		result.Warnf(judge.Serious, "the final launches are not compared: %v", err)
	}
	return result, nil
}
