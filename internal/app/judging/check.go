package judging

import (
	"context"
	"errors"
	"fmt"
	"time"

	"perfdb/ingest"
	"perfdb/internal/app"
	"perfdb/internal/judge"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// A CheckRequest names runs and the limits that they must meet.
type CheckRequest struct {
	Ref     string
	Against string // a baseline file, an aicr overlay or a REF; may be empty
	Rules   []schema.Rule
	Metrics []schema.Metric // to limit, where Against is a REF
	MaxAge  time.Duration
	Now     time.Time
}

// Check holds runs against a gate. An error means that no check could be made.
func Check(ctx context.Context, runs warehouse.Reader, request CheckRequest) (*judge.Check, error) {
	runs = strictReader{runs}
	if request.Against == "" && len(request.Rules) == 0 {
		return nil, app.UsageErrorf("there is nothing to check; give --against a baseline file, an overlay or a REF, or --require a rule")
	}
	source, err := parseAgainst(request.Against)
	if err != nil {
		return nil, err
	}
	if len(request.Metrics) > 0 && (source.name == "" || source.baseline != nil || source.overlay != nil) {
		return nil, app.UsageErrorf("--metric chooses the limits of --against REF; a file or a rule names its own metrics")
	}
	if request.Ref == "" {
		return nil, app.UsageErrorf("the REF is empty")
	}
	checked, err := runs.Select(ctx, request.Ref)
	if err != nil {
		return nil, err
	}
	gate := judge.Gate{Against: source.name, Rules: request.Rules, MaxAge: request.MaxAge, Now: request.Now}
	switch {
	case source.overlay != nil:
		gate.Baseline, err = source.overlay.Limits(checked.Newest())
		if err != nil {
			gate.Problems = []string{err.Error()}
		}
	case source.baseline != nil:
		gate.Baseline = source.baseline
		gate.Baseline.Remarks = judge.Remarks{} // they were for whoever wrote the file
	case source.name != "":
		history, err := historyOf(ctx, runs, source.name)
		if err == nil {
			gate.Baseline, err = judge.NewBaseline(history, judge.BaselineOptions{Metrics: request.Metrics, Checked: checked.Newest()})
		}
		gate.NoHistory = errors.Is(err, judge.ErrNoHistory) || errors.Is(err, warehouse.ErrNoMatch)
		if err != nil && !gate.NoHistory {
			return nil, err
		}
	}
	return gate.Check(checked), nil
}

// ValidateAgainst finds, before any load is sent, what would stop Check from
// checking a run of that name. It reports whether there are limits to check against.
func ValidateAgainst(ctx context.Context, runs warehouse.Reader, against, runName string) (hasLimits bool, err error) {
	source, err := parseAgainst(against)
	if err != nil || source.baseline != nil || source.overlay != nil {
		return err == nil, err
	}
	_, err = historyOf(ctx, strictReader{runs}, against)
	if errors.Is(err, warehouse.ErrNoMatch) {
		return false, nil
	}
	return err == nil, err
}

// historyOf returns the runs of an --against that is no file of limits.
func historyOf(ctx context.Context, runs warehouse.Reader, name string) (schema.Selection, error) {
	history, err := runs.Select(ctx, name)
	if errors.Is(err, ingest.ErrUnknownFormat) {
		err = fmt.Errorf(`%s is no baseline (JSON with "limits"), no aicr overlay (kind: RecipeMetadata) and no result file`, name)
	}
	return history, err
}
