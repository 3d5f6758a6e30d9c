package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"perfdb/internal/plan/spec"
	"perfdb/internal/warehouse/store"
	"perfdb/query"
	"perfdb/schema"
)

// loadInterrupted returns the spec that --resume continues, and the stored runs
// of it by their sweep values.
func (o *runOptions) loadInterrupted(ctx context.Context, env *environment) (spec.Spec, map[string][]schema.Result, error) {
	if err := o.refuseNewLoad(); err != nil {
		return spec.Spec{}, nil, err
	}
	runs, _, err := env.listRuns(ctx, o.resume, query.Page{Limit: 1})
	if err != nil || len(runs) == 0 {
		return spec.Spec{}, nil, cmp.Or(err, query.ErrNoMatch)
	}
	rows := runs[0]
	if rows[0].Source != schema.SourcePerfdb || env.store.StateOf(rows[0].RunID) != store.Stored {
		return spec.Spec{}, nil, fmt.Errorf("%s is not a run that perfdb measured into this warehouse, so it cannot be resumed", o.resume)
	}
	stored, err := storedSpec(rows[0])
	if err != nil {
		return spec.Spec{}, nil, err
	}
	if recorded := stored.Recorded; recorded.Start != "" && o.start == "" && !o.dryRun {
		return spec.Spec{}, nil, usageErrorf("perfdb never runs a stored command; give --start again, and --stop if there was one. It was:\n%s", recorded.Start)
	} else if recorded.Stop != "" && o.stop == "" && !o.dryRun {
		return spec.Spec{}, nil, usageErrorf("perfdb never runs a stored command; give --stop again. It was:\n%s", recorded.Stop)
	}
	earlier, err := runsOfSweep(ctx, env, stored.Recorded.SweepID)
	earlier[stored.Recorded.Variant] = rows
	return stored, earlier, err
}

func storedSpec(row schema.Result) (spec.Spec, error) {
	return spec.Parse("the spec of "+row.RunID, []byte(row.Spec))
}

// refuseNewLoad keeps a run to one plan. Where the server is, its secrets and
// how long to wait for it may be given again.
func (o *runOptions) refuseNewLoad() error {
	for _, key := range spec.Keys {
		changesLoad := key.Group == spec.GroupWorkload || key.Group == spec.GroupRun || slices.Contains([]string{"api", "model"}, key.Name)
		if changesLoad && o.flags[key.Name] != nil {
			return usageErrorf("--resume continues the stored plan, which --%s would change; leave it out, or begin a new run", key.Name)
		}
	}
	return nil
}

func runsOfSweep(ctx context.Context, env *environment, sweepID string) (map[string][]schema.Result, error) {
	byVariant := map[string][]schema.Result{}
	if !schema.ValidRunID(sweepID) {
		return byVariant, nil
	}
	selection, err := env.selectRuns(ctx, "spec=*"+sweepID+"*")
	for _, rows := range selection.Runs() { // the newest comes last, and wins
		if sibling, err := storedSpec(rows[0]); err == nil && sibling.Recorded.SweepID == sweepID {
			byVariant[sibling.Recorded.Variant] = rows
		}
	}
	return byVariant, err
}
