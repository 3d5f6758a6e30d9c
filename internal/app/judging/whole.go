package judging

import (
	"context"
	"slices"

	"perfdb/internal/judge"
	"perfdb/internal/slo"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// This file reads the rest of a sweep, since its throughput within an SLO needs every load.

// wholeSweeps joins the runs that each have one load.
func wholeSweeps(ctx context.Context, runs warehouse.Reader, selection schema.Selection) (schema.Selection, error) {
	selection, err := withEarlierLoads(ctx, runs, selection)
	selection.Rows = slices.Concat(slo.JoinLoads(judge.Runs(selection.Rows))...)
	return selection, err
}

// withEarlierLoads gives a REF that names one run with one load the earlier runs of its sweep.
func withEarlierLoads(ctx context.Context, runs warehouse.Reader, selection schema.Selection) (schema.Selection, error) {
	if !selection.Single || selection.FromFiles || selection.Rows[0].Name == "" || !slo.MayBePart(selection.Rows) {
		return selection, nil
	}
	head := &selection.Rows[0]
	ofSetup, err := runs.Select(ctx, "setup_id="+head.SetupID)
	if err != nil {
		return selection, err
	}
	upToHead := slices.DeleteFunc(slices.Clone(ofSetup.Rows), func(row schema.Result) bool {
		return row.RunID != head.RunID && schema.CompareResults(&row, head) > 0
	})
	selection.Rows = slices.Concat(slo.EndingIn(judge.Runs(upToHead), head.RunID)...)
	return selection, nil
}

// withOtherLoads gives a REF that names one imported load the rest of the sweep, as a series' gate sees it.
func withOtherLoads(ctx context.Context, runs warehouse.Reader, selection schema.Selection) (schema.Selection, error) {
	if !selection.Single || selection.FromFiles || !judge.IsOneLoad(selection.Rows) {
		return selection, nil
	}
	head := &selection.Rows[0]
	ofSetup, err := runs.Select(ctx, "setup_id="+head.SetupID)
	if err != nil {
		return selection, err
	}
	if sweep := judge.SweepOf(ofSetup.Rows, head.RunID); len(sweep) > len(selection.Rows) {
		selection.Rows = sweep
	}
	return selection, nil
}

// withWholeSearches replaces the rows that searches share with a comparison by all the rows of the newest.
func withWholeSearches(ctx context.Context, runs warehouse.Reader, related []schema.Result) ([]schema.Result, error) {
	const enough = 40 // to learn the noise from
	var rows []schema.Result
	searches := 0
	for _, part := range slices.Backward(schema.SplitRuns(related)) {
		if !slo.IsSearch(&part[0]) {
			rows = append(rows, part...)
			continue
		}
		searches++
		if searches > enough {
			continue
		}
		whole, err := runs.Select(ctx, part[0].RunID)
		if err != nil {
			return nil, err
		}
		rows = append(rows, whole.Rows...)
	}
	if searches == 0 {
		return related, nil
	}
	schema.SortResults(rows)
	return rows, nil
}
