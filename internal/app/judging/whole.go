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

// wholeSweeps joins the runs that each have one load. A REF that names one such
// run gets the earlier ones of its sweep.
func wholeSweeps(ctx context.Context, runs warehouse.Reader, selection schema.Selection) (schema.Selection, error) {
	if !selection.Single || selection.FromFiles || selection.Rows[0].Name == "" {
		return joinLoads(selection), nil
	}
	head := &selection.Rows[0]
	namesakes, err := runs.Select(ctx, "setup_id="+head.SetupID)
	if err != nil {
		return selection, err
	}
	namesakes.Rows = slices.DeleteFunc(slices.Clone(namesakes.Rows), func(row schema.Result) bool {
		return row.RunID != head.RunID && (row.Name != head.Name || schema.CompareResults(&row, head) > 0)
	})
	selection.Rows = slices.DeleteFunc(joinLoads(namesakes).Rows, func(row schema.Result) bool {
		return row.RunID != head.RunID
	})
	return selection, nil
}

func joinLoads(selection schema.Selection) schema.Selection {
	selection.Rows = slices.Concat(slo.JoinLoads(judge.Runs(selection.Rows))...)
	return selection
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
