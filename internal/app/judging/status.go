package judging

import (
	"context"
	"errors"
	"slices"

	"perfdb/internal/judge"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// ErrNoSeries is the error of Status where there is nothing to watch.
var ErrNoSeries = errors.New("there is no series to report on: no run is stored here, " +
	"or each is tagged baseline=exclude or is a launch of tune or bisect; --db chooses another warehouse")

// Status says how each series of a REF stands, worst first. An empty REF is the whole warehouse.
func Status(ctx context.Context, runs warehouse.Reader, ref string, options judge.StatusOptions) ([]judge.Status, error) {
	runs, err := forGate(runs)
	if err != nil {
		return nil, err
	}
	rows, err := skimForStatus(ctx, runs, ref, options)
	if err != nil {
		return nil, err
	}
	if err := needPulled(runs, schema.Selection{Ref: ref, Rows: rows}); err != nil {
		return nil, err
	}
	options.Problems, err = unfinishedSweeps(ctx, runs, ref, rows)
	if err != nil {
		return nil, err
	}
	statuses := judge.Statuses(rows, options)
	if len(statuses) == 0 { // a job that looks in the wrong place must not pass
		return nil, ErrNoSeries
	}
	for i, status := range statuses {
		probes := new(judge.Probes)
		statuses[i], err = withProbes(ctx, runs, probes, func() (judge.Status, error) {
			return status.WithProbes(options, probes), nil
		})
		if err != nil {
			return nil, err
		}
	}
	judge.SortStatuses(statuses)
	return statuses, nil
}

// skimForStatus reads the columns that the runs' SLOs need too. It expects those
// of the newest search, and reads again only where another run needs more. It reads
// those of the probe only where some run has them.
func skimForStatus(
	ctx context.Context, runs warehouse.Reader, ref string, options judge.StatusOptions,
) ([]schema.Result, error) {
	onlyNewest := warehouse.Page{IsFilter: true, Limit: 1}
	newest, _, err := runs.List(ctx, "search_step="+schema.StepProbe, onlyNewest)
	if err != nil {
		return nil, err
	}
	columns := slices.Concat(judge.StatusColumns(options.Metrics), judge.SweepColumns(slices.Concat(newest...), options))
	_, probed, err := runs.List(ctx, "probe_bad_replies>=0", onlyNewest)
	if err != nil {
		return nil, err
	}
	if probed > 0 {
		columns = append(columns, judge.AnswerColumns()...)
	}
	rows, err := runs.Skim(ctx, ref, columns...)
	if err != nil {
		return nil, err
	}
	needed := judge.SweepColumns(rows, options)
	if !slices.ContainsFunc(needed, func(column string) bool { return !slices.Contains(columns, column) }) {
		return rows, nil
	}
	return runs.Skim(ctx, ref, append(columns, needed...)...)
}
