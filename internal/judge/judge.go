package judge

import (
	"slices"

	"github.com/dustin/go-humanize/english"

	setups "perfdb/internal/setup"
	"perfdb/internal/text/few"
	"perfdb/schema"
)

// A Verdict says what a change amounts to.
type Verdict string

// The verdicts.
const (
	Better       Verdict = "better"
	Worse        Verdict = "worse"
	Same         Verdict = "same"
	Inconclusive Verdict = "inconclusive"
	NoVerdict    Verdict = "none" // of a column that is no metric
)

// Rows about whether a point works at all have these in place of a metric's name.
const (
	MetricStatus       = "status"
	MetricFailures     = "failed_pct"
	MetricFullContexts = "full_context_pct"
	MetricShortReplies = "missing_output_pct"
	metricSkipped      = "skipped_requests"
)

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// some lists the first few items and counts the rest.
func some(items []string) string { return few.Of(items, 3) }

func count(n int, singular string) string {
	return english.Plural(n, singular, "")
}

// sortedRuns splits a selection by run, oldest first, whatever order its rows are in.
// It leaves out a run whose points another has, since a --resume.
func sortedRuns(selection schema.Selection) []run {
	var runs []run
	for _, part := range Runs(selection.Rows) {
		runs = append(runs, part)
	}
	standIn := standIns(runs)
	return slices.DeleteFunc(runs, func(r run) bool { return standIn[r.id()] != nil })
}

// Runs splits rows by run, oldest first, and leaves them as they are. Runs of one
// config or setup have one id in it, even where they were stored with several.
func Runs(rows []schema.Result) [][]schema.Result {
	for i := 1; i < len(rows); i++ {
		if schema.CompareResults(&rows[i-1], &rows[i]) > 0 {
			rows = slices.Clone(rows)
			schema.SortResults(rows)
			break
		}
	}
	runs := schema.SplitRuns(rows)
	setups.Unify(runs)
	return runs
}

// A run is the rows of one run. The first stands for its Run and Setup columns.
type run []schema.Result

func (r run) id() string { return r[0].RunID }

func idsOf(runs []run) []string {
	ids := make([]string, len(runs))
	for i, r := range runs {
		ids[i] = r.id()
	}
	return ids
}

// partition splits runs into those that are wanted and the rest.
func partition(runs []run, wanted func(run) bool) (kept, rest []run) {
	for _, r := range runs {
		if wanted(r) {
			kept = append(kept, r)
		} else {
			rest = append(rest, r)
		}
	}
	return kept, rest
}

// warnOfUnknownFlags warns where launches are pooled that may not be one setup.
func (r *Remarks) warnOfUnknownFlags(ref string, setup *schema.Setup, points []point) {
	most := 0
	for _, p := range points {
		most = max(most, p.launchCount())
	}
	if most > 1 && !flagsKnown(setup) {
		const text = "the launches have unknown flags; if they differed, that counts as noise. " +
			"Record them with --launch-cmd"
		r.Warn(Doubt{Text: text}.Of(ref))
	}
}
