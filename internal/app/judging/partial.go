package judging

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"perfdb/internal/judge"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// forGate returns the reader of every gate. It also sees the runs that pulls have left on
// their remotes, so each REF means what it would after a full pull, and so does the noise.
func forGate(runs warehouse.Reader) (warehouse.Reader, error) {
	whole, err := runs.Whole()
	if err != nil {
		return nil, err
	}
	return strictReader{whole}, nil
}

func selectPulled(ctx context.Context, runs warehouse.Reader, ref string) (schema.Selection, error) {
	selection, err := runs.Select(ctx, ref)
	if err != nil {
		return selection, err
	}
	return selection, needPulled(runs, selection)
}

// needPulled refuses to judge runs that were left on a remote.
func needPulled(runs warehouse.Reader, selection schema.Selection) error {
	if selection.FromFiles {
		return nil
	}
	var refusal warehouse.PartialError
	left := map[string]bool{}
	for i := range selection.Rows {
		runID := selection.Rows[i].RunID
		if url := runs.LeftOn(runID); url != "" {
			left[runID] = true
			refusal.URL = url
		}
	}
	switch {
	case len(left) == 0:
		return nil
	case selection.Single: // the remote may count back to another run
		refusal.Ref = selection.Rows[0].RunID
		refusal.Problem = fmt.Sprintf("%s is a run that has not been pulled", selection.Ref)
	case selection.Ref == "":
		refusal.Problem = "the last pull left out " + english.Plural(len(left), "run", "") + ", and no REF says which series are meant"
	default:
		refusal.Ref = selection.Ref
		refusal.Problem = fmt.Sprintf("the last pull left out %s of %s", english.Plural(len(left), "run", ""), selection.Ref)
	}
	return refusal
}

// compareWhole compares as after a full pull. Where that cannot be done, a gate
// refuses, and any other comparison goes by the runs that are here and says so.
func compareWhole(
	runs warehouse.Reader, isGate bool, compare func(warehouse.Reader) (*judge.Comparison, error),
) (*judge.Comparison, error) {
	var comparison *judge.Comparison
	whole, err := runs.Whole()
	if err == nil {
		comparison, err = compare(whole)
	}
	partial, isPartial := errors.AsType[warehouse.PartialError](err)
	if isGate || !isPartial {
		return comparison, err
	}
	comparison, err = compare(runs)
	if err != nil {
		return nil, errors.Join(err, partial)
	}
	comparison.Warnf(judge.Serious, "%v", partial)
	return comparison, nil
}
