// Package judge turns rows into comparisons, baselines, checks and histories.
//
// It does no I/O, and returns its doubts as values. Its unit of evidence is the
// launch: requests and repeats on one server process are not independent.
// docs/statistics.md explains the methods.
package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	setups "perfdb/internal/setup"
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

// Remarks is what a reader must know besides the numbers.
type Remarks struct {
	Notes    []string `json:"notes"`    // what was left out, and why
	Warnings []string `json:"warnings"` // reasons to doubt the numbers
}

func noRemarks() Remarks {
	return Remarks{Notes: []string{}, Warnings: []string{}}
}

func (r *Remarks) notef(format string, args ...any) {
	r.Notes = appendNew(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Remarks) warnf(format string, args ...any) {
	r.Warnings = appendNew(r.Warnings, fmt.Sprintf(format, args...))
}

// A digest gathers a remark that holds at many points into one.
type digest struct {
	texts  []string
	places map[string][]string
}

func (d *digest) addf(place, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if d.places == nil {
		d.places = map[string][]string{}
	}
	places := d.places[text]
	if places == nil {
		d.texts = append(d.texts, text)
	}
	if len(places) == 0 || places[len(places)-1] != place {
		d.places[text] = append(places, place)
	}
}

// lines returns the remarks with their places. A place that is "" goes unsaid.
func (d *digest) lines() []string {
	const most = 12
	var lines []string
	for _, text := range d.texts[:min(len(d.texts), most)] {
		if places := d.places[text]; places[0] != "" {
			text += " (" + some(places) + ")"
		}
		lines = append(lines, text)
	}
	if rest := len(d.texts) - most; rest > 0 {
		lines = append(lines, fmt.Sprintf("and %d more of the kind", rest))
	}
	return lines
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// some lists the first few items and counts the rest.
func some(items []string) string {
	const most = 4
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most-1], ", "), len(items)-most+1)
	}
	return strings.Join(items, ", ")
}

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
		r.warnf("%s pools %d launches whose flags are unknown; if they differed, that counts as noise. "+
			"Record them with --launch-cmd", ref, most)
	}
}
