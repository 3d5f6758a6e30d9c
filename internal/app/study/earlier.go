package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"perfdb/internal/app/running"
	"perfdb/internal/plan/spec"
	"perfdb/internal/text/lazy"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// Earlier is a stored study, as far as it got.
type Earlier struct {
	// Options are the Request's, as of its newest launch.
	Options map[string]string

	id       string
	newest   *running.Interrupted
	launches []Launch
	cutShort []schema.Result
}

// Find returns the study with that id, or the one that the newest run of a REF belongs to.
func Find(ctx context.Context, runs warehouse.Reader, command, ref string) (*Earlier, error) {
	id, err := idOf(ctx, runs, command, ref)
	if err != nil {
		return nil, err
	}
	stored, _, err := runs.List(ctx, "study_id="+id, warehouse.Page{})
	if err != nil {
		return nil, err
	}
	newest := stored[0]
	recorded := spec.RecordedOf(newest[0])
	if recorded.Study == nil || recorded.Study.Command != command {
		return nil, fmt.Errorf("%s was not measured by perfdb %s", ref, command)
	}
	earlier := &Earlier{Options: recorded.Study.Options, id: id, launches: Launches(stored)}
	if newest[0].RunStatus != schema.RunComplete {
		earlier.cutShort = newest
	}
	earlier.newest, err = running.InterruptedRun(ref, newest)
	return earlier, err
}

func idOf(ctx context.Context, runs warehouse.Reader, command, ref string) (string, error) {
	newest, _, err := runs.List(ctx, ref, warehouse.Page{Limit: 1})
	if errors.Is(err, warehouse.ErrNoMatch) {
		if _, total, _ := runs.List(ctx, "study_id="+ref, warehouse.Page{Limit: 1}); total > 0 {
			return ref, nil
		}
	}
	if err != nil || len(newest) == 0 {
		return "", cmp.Or(err, warehouse.ErrNoMatch)
	}
	if newest[0][0].StudyID == "" {
		return "", fmt.Errorf("the newest run of %s was not measured by perfdb %s; "+
			"name one that was, or its study_id", ref, command)
	}
	return newest[0][0].StudyID, nil
}

var runID = lazy.MustCompile(`^[0-9a-f]{6,16}$`)

// IsRunID reports whether a SPEC names a stored run, and no file.
func IsRunID(name string) bool {
	_, err := os.Stat(name)
	return err != nil && runID.MatchString(name)
}

// Launches returns the launches that count among a study's runs, oldest first.
func Launches(runs [][]schema.Result) []Launch {
	runs = slices.Clone(runs)
	slices.SortStableFunc(runs, func(a, b []schema.Result) int { return a[0].StartedAt.Compare(b[0].StartedAt) })
	var counted ledger
	for _, rows := range runs {
		if rows[0].RunStatus == schema.RunComplete {
			label := spec.RecordedOf(rows[0]).Variant
			_ = counted.add(Launch{Label: label, Stage: rows[0].StudyStage, Rows: rows}) // it was said at the time
		}
	}
	return counted.launches
}
