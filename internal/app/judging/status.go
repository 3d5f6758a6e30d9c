package judging

import (
	"context"
	"errors"

	"perfdb/internal/judge"
	"perfdb/internal/warehouse"
)

// Status says how each series of a REF stands, worst first. An empty REF is the whole warehouse.
func Status(ctx context.Context, runs warehouse.Reader, ref string, options judge.StatusOptions) ([]judge.Status, error) {
	columns := judge.StatusColumns(options.Metrics)
	rows, err := strictReader{runs}.Skim(ctx, ref, columns...)
	if err != nil {
		return nil, err
	}
	if more := judge.SweepColumns(rows, options); len(more) > 0 { // only now are the runs' SLOs known
		rows, err = strictReader{runs}.Skim(ctx, ref, append(columns, more...)...)
		if err != nil {
			return nil, err
		}
	}
	statuses := judge.Statuses(rows, options)
	if len(statuses) == 0 { // a job that looks in the wrong place must not pass
		return nil, errors.New("there is no series to report on: no run is stored here, " +
			"or each is tagged baseline=exclude or is a launch of tune or bisect; --db chooses another warehouse")
	}
	return statuses, nil
}
