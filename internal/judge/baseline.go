package judge

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"perfdb/schema"
)

// ErrNoHistory means that no run is left to derive limits from.
var ErrNoHistory = errors.New("no history")

// The tag by which users steer a baseline, and its values.
const (
	baselineTag = "baseline"
	tagAccept   = "accept"
	tagExclude  = "exclude"
)

func steering(row *schema.Result) string { return strings.ToLower(row.Tags[baselineTag]) }

// gateAlpha is the chance that an unchanged setup fails any of a baseline's limits.
const gateAlpha = 0.01

// BaselineOptions adjusts NewBaseline. The zero value gives the defaults.
type BaselineOptions struct {
	Metrics []schema.Metric
	Margin  float64                    // if above zero, sets the limits by hand: 0.45 is 45%
	Since   time.Time                  // earlier runs are left out
	Checked []schema.Result            // the run that is being checked: it sets no limit, and its points get them too
	Points  func(schema.Workload) bool // if set, chooses among the newest run's points
}

// A Baseline is a set of limits with their provenance. Its JSON is the baseline file.
type Baseline struct {
	Format  int          `json:"format"`
	Ref     string       `json:"ref"`
	Setup   schema.Setup `json:"setup"` // of the newest run
	RunIDs  []string     `json:"run_ids"`
	Sources []string     `json:"sources"` // the tools that measured them
	Method  string       `json:"method"`
	Limits  []Limit      `json:"limits"`
	Remarks
}

// NewBaseline derives limits from the complete runs that have the newest one's
// config, at the newest one's points.
func NewBaseline(selection schema.Selection, options BaselineOptions) (*Baseline, error) {
	b := &Baseline{Format: baselineFormat, Ref: selection.Ref, Method: method(options.Margin), Remarks: noRemarks()}
	runs, err := b.chooseRuns(sortedRuns(selection), options)
	if err != nil {
		return nil, err
	}
	points := b.choosePoints(runs, options)
	b.warnOfUnknownFlags(b.Ref, &b.Setup, points)
	tracks, err := b.tracks(points, options.Metrics)
	if err != nil {
		return nil, err
	}
	var alarms, doubts digest
	used := map[string]bool{}
	for _, t := range tracks {
		limit := t.limit(options.Margin, gateAlpha/float64(len(tracks)))
		t.explain(&limit, &alarms, &doubts, len(points) == 1)
		b.Limits = append(b.Limits, limit)
		for _, row := range t.keptRows() {
			used[row.RunID] = true
		}
	}
	b.Warnings = append(append(b.Warnings, alarms.lines()...), doubts.lines()...)
	for _, r := range runs {
		if used[r.id()] {
			b.RunIDs, b.Sources = append(b.RunIDs, r.id()), appendNew(b.Sources, r[0].Source)
		}
	}
	return b, nil
}

func method(margin float64) string {
	if margin > 0 {
		return fmt.Sprintf("margin of %.4g%% from the geometric mean", 100*margin)
	}
	return "99% prediction bound for one new launch, over all limits together"
}

func (b *Baseline) chooseRuns(all []run, options BaselineOptions) ([]run, error) {
	runs, lastReason := all, ""
	keep := func(reason string, wanted func(run) bool) {
		var rest []run
		if runs, rest = partition(runs, wanted); len(rest) > 0 {
			lastReason = reason
			b.notef("%s: left out %s %s: %s", b.Ref, count(len(rest), "run"), reason, some(idsOf(rest)))
		}
	}
	keep("that did not finish", func(r run) bool { return !interrupted(r) })
	keep("tagged baseline=exclude", func(r run) bool { return steering(&r[0]) != tagExclude })
	if since := options.Since; !since.IsZero() {
		keep("from before "+since.Format("2006-01-02 15:04"), func(r run) bool { return !r[0].StartedAt.Before(since) })
	}
	if fresh := acceptedOn(runs); fresh != nil {
		keep("from before the one tagged baseline=accept", func(r run) bool { return fresh[r.id()] })
	}
	checking := len(options.Checked) > 0
	if runs = slices.DeleteFunc(runs, func(r run) bool { return checking && r.id() == options.Checked[0].RunID }); len(runs) == 0 {
		return nil, noHistory(b.Ref, lastReason, checking)
	}
	// A night on which the server was down says nothing of which points to gate.
	if worked, _ := partition(runs, anyPointWorked); len(worked) > 0 {
		keep("in which no point worked", anyPointWorked)
	}
	b.Setup = runs[len(runs)-1][0].Setup
	sameConfig := func(r run) bool { return r[0].ConfigID == b.Setup.ConfigID }
	_, others := partition(runs, sameConfig)
	keep("with another config than the newest ("+differingKeys(b.Setup, others, beyondConfig...)+")", sameConfig)
	for _, r := range runs {
		if value := steering(&r[0]); value != "" && value != tagAccept {
			b.warnf("run %s has the tag baseline=%s, which does nothing; the values are accept and exclude", r.id(), value)
		}
	}
	return runs, nil
}

func anyPointWorked(r run) bool {
	return slices.ContainsFunc(r, func(row schema.Result) bool { return row.Status == schema.StatusOK })
}

func noHistory(ref, reason string, checking bool) error {
	text := ref + " has no run"
	if checking {
		text += " besides the one being checked"
	}
	if reason != "" {
		text += ", after leaving out those " + reason
	}
	return fmt.Errorf("%w: %s", ErrNoHistory, text)
}

// acceptedOn returns the ids from the last accepted run on, or nil if none is accepted.
func acceptedOn(runs []run) map[string]bool {
	ids := map[string]bool{}
	for _, r := range slices.Backward(runs) {
		if ids[r.id()] = true; steering(&r[0]) == tagAccept {
			return ids
		}
	}
	return nil
}

func (b *Baseline) choosePoints(runs []run, options BaselineOptions) []point {
	current := map[string]bool{}
	for _, row := range slices.Concat(runs[len(runs)-1], options.Checked) {
		current[row.WorkloadID] = true
	}
	var points, dropped []point
	for _, p := range pointsOf(runs...) {
		if !current[p.WorkloadID] {
			dropped = append(dropped, p)
		} else if options.Points == nil || options.Points(p.Workload) {
			points = append(points, p)
		}
	}
	if len(dropped) > 0 {
		b.notef("%s: left out %s that the newest run lacks: %s", b.Ref, count(len(dropped), "point"), labels(dropped))
	}
	return points
}

// tracks returns each metric at each point that has data for it.
func (b *Baseline) tracks(points []point, metrics []schema.Metric) ([]track, error) {
	var tracks []track
	var bare []point
	missing := map[string]bool{}
	for _, metric := range metrics {
		missing[metric.Name] = true
	}
	for _, p := range points {
		measures, before := measuresOf(metrics), len(tracks)
		if len(metrics) == 0 {
			measures = defaultMeasures(p.Workload)
		}
		for _, m := range measures {
			if t, ok := newTrack(p, m); ok {
				tracks = append(tracks, t)
				delete(missing, m.Name)
			}
		}
		if len(tracks) == before {
			bare = append(bare, p)
		}
	}
	switch {
	case len(points) == 0:
		return nil, fmt.Errorf("the newest run of %s has no such point; `perfdb show %[1]s` lists its points", b.Ref)
	case len(missing) > 0:
		return nil, fmt.Errorf("%s has no %s above zero to set a limit from; `perfdb show %[1]s --json` lists what it has",
			b.Ref, some(slices.Sorted(maps.Keys(missing))))
	case len(tracks) == 0:
		return nil, fmt.Errorf("%s has no point with status ok and a default metric; see `perfdb show %[1]s`, or name a --metric", b.Ref)
	case len(bare) > 0:
		b.warnf("no limits at %s, where no run has a value", labels(bare))
	}
	return tracks, nil
}
