package judging

import (
	"context"
	"fmt"

	"perfdb/internal/judge"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// withProbes asks the judge until it has had all the token rows that it wants. Where nothing was probed, that is once.
func withProbes[T any](
	ctx context.Context, runs warehouse.Reader, probes *judge.Probes, ask func() (T, error),
) (T, error) {
	for {
		verdict, err := ask()
		if err != nil || len(probes.Missing()) == 0 {
			return verdict, err
		}
		if err := readMissing(ctx, runs, probes); err != nil {
			var none T
			return none, err
		}
	}
}

func readMissing(ctx context.Context, runs warehouse.Reader, probes *judge.Probes) error {
	for _, runID := range probes.Missing() {
		var rows []schema.Probe
		err := runs.ScanProbes(ctx, runID, func(some ...schema.Probe) error {
			rows = append(rows, some...)
			return nil
		})
		if err != nil {
			return fmt.Errorf("read the probe of run %s: %w", runID, err)
		}
		probes.Add(runID, rows)
	}
	return nil
}
