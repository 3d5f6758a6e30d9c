package judging

import (
	"context"

	"perfdb/internal/judge"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// History follows metrics through the runs of a REF.
func History(
	ctx context.Context, runs warehouse.Reader, ref string, metrics []schema.Metric, slo ...schema.Rule,
) (*judge.History, error) {
	selection, err := runs.Select(ctx, ref)
	if err != nil {
		return nil, err
	}
	return HistoryOf(ctx, runs, selection, metrics, slo...)
}

// HistoryOf is History for runs that are selected already.
func HistoryOf(
	ctx context.Context, runs warehouse.Reader, selection schema.Selection, metrics []schema.Metric, slo ...schema.Rule,
) (*judge.History, error) {
	history, err := judge.NewHistory(selection, metrics, slo...)
	if err != nil {
		return nil, err
	}
	probes := new(judge.Probes)
	return withProbes(ctx, runs, probes, func() (*judge.History, error) {
		history.HoldProbes(probes)
		return history, nil
	})
}
