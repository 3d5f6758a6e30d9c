package judging

import (
	"context"

	"perfdb/internal/judge"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// Capacity says what each setup of the REFs holds within an SLO, and what a peak needs of it.
func Capacity(
	ctx context.Context, runs warehouse.Reader, refs []string, options judge.CapacityOptions,
) (*judge.Capacities, error) {
	var selections []schema.Selection
	for _, ref := range refs {
		selection, err := runs.Select(ctx, ref)
		if err != nil {
			return nil, err
		}
		selection, err = withEarlierLoads(ctx, runs, selection)
		if err != nil {
			return nil, err
		}
		selections = append(selections, selection)
	}
	return judge.NewCapacities(selections, options)
}
