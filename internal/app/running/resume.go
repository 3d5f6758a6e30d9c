package running

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"perfdb/internal/app"
	"perfdb/internal/plan/spec"
	"perfdb/internal/slo"
	"perfdb/internal/warehouse"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// Interrupted is a stored run, or the sweep that it belongs to, as far as it got.
type Interrupted struct {
	ref  string
	spec spec.Spec
	runs map[string][]schema.Result // by spec.Variant.Label
}

// FindInterrupted returns what there is of the newest run of a REF, and of its sweep.
func FindInterrupted(
	ctx context.Context, runs warehouse.Reader, files *store.Warehouse, ref string,
) (*Interrupted, error) {
	newest, _, err := runs.List(ctx, ref, warehouse.Page{Limit: 1})
	if err != nil || len(newest) == 0 {
		return nil, cmp.Or(err, warehouse.ErrNoMatch)
	}
	rows := newest[0]
	if rows[0].Source != schema.SourcePerfdb || files.StateOf(rows[0].RunID) != store.Stored {
		return nil, fmt.Errorf("%s is not a run that perfdb measured into this warehouse, so it cannot be resumed", ref)
	}
	if study := spec.RecordedOf(rows[0]).Study; study != nil {
		return nil, fmt.Errorf("%s is a launch of a study; perfdb %s --resume continues that", ref, study.Command)
	}
	if err := refuseSuperseded(ctx, runs, rows[0].RunID); err != nil {
		return nil, err
	}
	found, err := InterruptedRun(ref, rows)
	if err != nil || found.spec.Recorded.SweepID == "" {
		return found, err
	}
	return found, found.addSweep(ctx, runs)
}

// refuseSuperseded keeps a run that has come back, by an undo or a pull, from being resumed twice.
func refuseSuperseded(ctx context.Context, runs warehouse.Reader, runID string) error {
	mentions, _, err := runs.List(ctx, "spec=*"+runID+"*", warehouse.Page{})
	if err != nil && !errors.Is(err, warehouse.ErrNoMatch) {
		return err
	}
	for _, rows := range mentions {
		if slices.Contains(spec.RecordedOf(rows[0]).TookOver, runID) {
			return fmt.Errorf("run %s was resumed already, as run %s, which has its points; "+
				"resume that one if it is unfinished, and perfdb rm %[1]s removes the old one", runID, rows[0].RunID)
		}
	}
	return nil
}

// lineageOf returns what the successor of a run records as taken over.
func lineageOf(earlier []schema.Result) []string {
	if len(earlier) == 0 {
		return nil
	}
	return append(spec.RecordedOf(earlier[0]).TookOver, earlier[0].RunID)
}

// InterruptedRun returns one stored run, without the rest of its sweep.
func InterruptedRun(ref string, rows []schema.Result) (*Interrupted, error) {
	stored, err := spec.Stored(rows[0])
	if err != nil {
		return nil, err
	}
	return &Interrupted{ref: ref, spec: stored, runs: map[string][]schema.Result{stored.Recorded.Variant: rows}}, nil
}

// runOf returns what was measured of a variant: nothing, where nothing is resumed.
func (i *Interrupted) runOf(variant spec.Variant) []schema.Result {
	if i == nil {
		return nil
	}
	return i.runs[variant.Label()]
}

// addSweep adds the newest run of each other setup. A sweep's id is only in its
// runs' specs, and names and tags can be corrected, so it looks at every measured run.
func (i *Interrupted) addSweep(ctx context.Context, runs warehouse.Reader) error {
	for page := (warehouse.Page{Limit: 2000}); ; page.Skip += page.Limit {
		listed, total, err := runs.List(ctx, "source="+schema.SourcePerfdb, page)
		if err != nil {
			return err
		}
		for _, rows := range listed {
			recorded := spec.RecordedOf(rows[0])
			if recorded.SweepID == i.spec.Recorded.SweepID && i.runs[recorded.Variant] == nil {
				i.runs[recorded.Variant] = rows
			}
		}
		if page.Skip+page.Limit >= total {
			return nil
		}
	}
}

// specFor returns the stored spec, if the request may continue it.
func (i *Interrupted) specFor(request Request) (spec.Spec, error) {
	if err := refuseNewLoad(request.Flags); err != nil {
		return spec.Spec{}, err
	}
	if err := i.refuseNewBody(request.Flags); err != nil {
		return spec.Spec{}, err
	}
	recorded := i.spec.Recorded
	switch {
	case request.DryRun:
	case recorded.Start != "" && request.Start == "":
		return spec.Spec{}, fmt.Errorf("perfdb never runs a stored command; "+
			"give --start again, and --stop if there was one. It was:\n%s", recorded.Start)
	case recorded.Stop != "" && request.Stop == "":
		return spec.Spec{}, fmt.Errorf("perfdb never runs a stored command; "+
			"give --stop again. It was:\n%s", recorded.Stop)
	}
	stored := i.spec.Without("push") // a stored spec may come from anyone
	if request.Start != "" {
		stored = stored.Without("launch-id") // it names a server that has gone
	}
	return stored, nil
}

// refuseNewLoad keeps a run to one plan. Where the server is, its secrets and
// how long to wait for it may be given again.
func refuseNewLoad(flags spec.Flags) error {
	for _, key := range spec.Keys {
		changesLoad := key.Group == spec.GroupWorkload || key.Group == spec.GroupRun ||
			key.Name == "api" || key.Name == "model"
		if changesLoad && flags[key.Name] != nil {
			return fmt.Errorf("--resume continues the stored plan, which --%s would change; "+
				"leave it out, or begin a new run", key.Name)
		}
	}
	return nil
}

// refuseNewBody lets --extra-body be given again only for its secrets, which are not stored.
func (i *Interrupted) refuseNewBody(flags spec.Flags) error {
	given, err := i.spec.WithFlags(flags)
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(storedBody(i.spec), storedBody(given)) {
		return errors.New("--resume continues the stored plan, which another --extra-body would change; " +
			"give the same one, or begin a new run")
	}
	return nil
}

func storedBody(s spec.Spec) any {
	var stored struct {
		Body any `json:"extra_body"`
	}
	_ = json.Unmarshal([]byte(s.JSON()), &stored) // it has just been encoded
	return stored.Body
}

// refuseNewFiles holds a study's datasets and traces to its newest launch. Its
// further launches are new runs, which no earlier rows of their own would check.
func (i *Interrupted) refuseNewFiles(given spec.Spec) error {
	if i == nil {
		return nil
	}
	newest := i.runs[i.spec.Recorded.Variant]
	if spec.RecordedOf(newest[0]).Study == nil {
		return nil
	}
	job, err := given.AsRun().Job()
	if err != nil {
		return app.UsageErrorf("%w", err)
	}
	return job.CheckSameFiles(newest)
}

func (i *Interrupted) hasCompleted(variants []spec.Variant) bool {
	return !slices.ContainsFunc(variants, func(v spec.Variant) bool { return !isMeasured(i.runs[v.Label()]) })
}

func isComplete(run []schema.Result) bool {
	return len(run) > 0 && run[0].RunStatus == schema.RunComplete
}

// isMeasured reports whether a run has all that was planned. A launch that died is tried again.
func isMeasured(run []schema.Result) bool {
	return isComplete(run) && !slices.ContainsFunc(run, slo.IsUnmeasured)
}

// isDone reports whether resuming has nothing to add to a run. With --repeat auto, any may need more.
func isDone(run []schema.Result) bool {
	return isMeasured(run) && run[0].StudyStage != schema.StageSequential
}
