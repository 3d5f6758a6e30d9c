package judging

import (
	"context"
	"errors"
	"slices"

	"perfdb/internal/judge"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// Compare compares the runs of each REF with those of the first. A single REF
// is a sweep, whose setups are compared with its first.
func Compare(
	ctx context.Context, runs warehouse.Reader, refs []string, options judge.CompareOptions,
) (*judge.Comparison, error) {
	return compareWhole(runs, options.Gate, func(runs warehouse.Reader) (*judge.Comparison, error) {
		return compareRefs(ctx, runs, refs, options)
	})
}

func compareRefs(
	ctx context.Context, runs warehouse.Reader, refs []string, options judge.CompareOptions,
) (*judge.Comparison, error) {
	var sides []schema.Selection
	for _, ref := range refs {
		side, err := selectPulled(ctx, runs, ref)
		if err != nil {
			return nil, err
		}
		sides = append(sides, side)
	}
	if len(sides) == 1 {
		return compareSweep(ctx, runs, sides[0], options)
	}
	return compareSides(ctx, runs, sides, options)
}

// compareSweep lets no gate pass on fewer setups than the sweep planned.
func compareSweep(
	ctx context.Context, runs warehouse.Reader, selection schema.Selection, options judge.CompareOptions,
) (*judge.Comparison, error) {
	gap, err := gapInNewest(ctx, runs, selection)
	if err != nil {
		return nil, err
	}
	sides, err := sweepSides(selection)
	if gap != "" && (options.Gate || err != nil) {
		return nil, errors.New(gap)
	}
	if err != nil {
		return nil, err
	}
	comparison, err := compareSides(ctx, runs, sides, options)
	if err == nil && gap != "" {
		comparison.Warnf(judge.Serious, "%s", gap)
	}
	return comparison, err
}

// CompareSides compares each side with the first, and learns the noise from the warehouse.
func CompareSides(
	ctx context.Context, runs warehouse.Reader, sides []schema.Selection, options judge.CompareOptions,
) (*judge.Comparison, error) {
	return compareWhole(runs, options.Gate, func(runs warehouse.Reader) (*judge.Comparison, error) {
		return compareSides(ctx, runs, sides, options)
	})
}

func compareSides(
	ctx context.Context, runs warehouse.Reader, sides []schema.Selection, options judge.CompareOptions,
) (*judge.Comparison, error) {
	if options.Gate {
		runs = strictReader{runs}
	}
	sides = slices.Clone(sides)
	var rows []schema.Result
	var err error
	for i := range sides {
		if judge.AsksWithinSLO(options.Metrics, options.SLO) {
			sides[i], err = wholeSweeps(ctx, runs, sides[i])
		}
		if err != nil {
			return nil, err
		}
		rows = append(rows, sides[i].Rows...)
	}
	options.History, err = runs.Related(ctx, rows)
	if err != nil {
		return nil, err
	}
	options.History, err = withWholeSearches(ctx, runs, options.History)
	if err != nil {
		return nil, err
	}
	options.Probes = new(judge.Probes)
	comparison, err := judge.Compare(sides, options)
	if err != nil {
		return nil, err
	}
	// Requests are many, so they are read only where the launches do not show the noise.
	for _, runID := range comparison.ProvisionalRuns() {
		err := runs.ScanRequests(ctx, runID, func(requests ...schema.Request) error {
			options.Paces.Add(requests...)
			return nil
		})
		if err != nil {
			return nil, err
		}
		options.Paces.EndRun()
	}
	if options.Paces.Empty() && len(options.Probes.Missing()) == 0 {
		return comparison, nil
	}
	if err := readMissing(ctx, runs, options.Probes); err != nil {
		return nil, err
	}
	return withProbes(ctx, runs, options.Probes, func() (*judge.Comparison, error) { return judge.Compare(sides, options) })
}
