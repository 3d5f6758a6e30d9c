package judge

import (
	"fmt"
	"math"
	"slices"
	"time"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// A History is metrics over time, with their lasting changes.
type History struct {
	Ref     string   `json:"ref"`
	Series  []Series `json:"series"`
	Changes []Change `json:"changes"`
	Remarks
}

// A Series is one metric at one point, oldest run first.
type Series struct {
	schema.Workload
	Metric string        `json:"metric"`
	Points []Observation `json:"points"`
}

// An Observation is the mean of one run's repeats.
type Observation struct {
	RunID        string     `json:"run_id"`
	StartedAt    *time.Time `json:"started_at"`
	EngineCommit *string    `json:"engine_commit"`
	Value        float64    `json:"value"`
	Spike        bool       `json:"spike"` // stands alone, and counts in no change
}

// A Change is a lasting step in a series, at the first run of its new level.
type Change struct {
	schema.Workload
	Metric        string       `json:"metric"`
	RunID         string       `json:"run_id"`
	StartedAt     *time.Time   `json:"started_at"`
	ChangePct     float64      `json:"change_pct"`
	Differences   []Difference `json:"differences"` // from the run before
	Verdict       Verdict      `json:"verdict"`
	Before        float64      `json:"before"`
	After         float64      `json:"after"`
	PreviousRunID string       `json:"previous_run_id"`
	CommitRange   string       `json:"commit_range,omitempty"` // as git log takes it
}

// NewHistory follows metrics, by default the throughput, through every selected run.
func NewHistory(selection schema.Selection, metrics []schema.Metric) (*History, error) {
	h := &History{Ref: selection.Ref, Changes: []Change{}, Remarks: noRemarks()}
	runs := sortedRuns(selection)
	var gaps digest
	for _, p := range pointsOf(runs...) {
		measures := measuresOf(metrics)
		if len(metrics) == 0 {
			measures = defaultMeasures(p.Workload)[:1]
		}
		for _, m := range measures {
			h.addSeries(p, m, &gaps)
		}
		for _, row := range p.rows {
			if row.Status != schema.StatusOK {
				gaps.addf(p.Label(), "left out what is %s in run %s", row.Status, row.RunID)
			}
		}
	}
	for _, metric := range metrics {
		if !slices.ContainsFunc(h.Series, func(s Series) bool { return s.Metric == metric.Name }) {
			return nil, fmt.Errorf("no run of %s has %s; `perfdb show %[1]s --json` lists what it has", h.Ref, metric.Name)
		}
	}
	if len(h.Series) == 0 {
		return nil, fmt.Errorf("no run of %s has a throughput; name another metric with --metric", h.Ref)
	}
	h.Warnings = append(h.Warnings, gaps.lines()...)
	if undated, _ := partition(runs, func(r run) bool { return r[0].StartedAt.IsZero() }); len(undated) > 0 && len(runs) > 1 {
		h.warnf("the order is unknown for %s without a start time: %s", count(len(undated), "run"), some(idsOf(undated)))
	}
	return h, nil
}

func (h *History) addSeries(p point, m measure, gaps *digest) {
	var runs []group
	series := Series{Workload: p.Workload, Metric: m.Name}
	for _, r := range p.runs(m) {
		if hasZero(r) {
			gaps.addf(p.Label(), "left out run %s, whose %s is zero", r.key, m.Name)
			continue
		}
		runs = append(runs, r)
		series.Points = append(series.Points, Observation{
			RunID: r.key, StartedAt: startOf(r.rows[0]), Value: average(r.values),
			EngineCommit: nullable([]string{r.rows[0].EngineCommit})[0],
		})
	}
	if len(runs) == 0 {
		return
	}
	steps, spikes := stats.Steps(logs(averages(runs)))
	for _, i := range spikes {
		series.Points[i].Spike = true
	}
	h.Series = append(h.Series, series)
	for _, step := range steps {
		before, after := runs[step.At-1].rows[0], runs[step.At].rows[0]
		change := Change{
			Workload: p.Workload, Metric: m.Name, RunID: after.RunID, StartedAt: startOf(after), PreviousRunID: before.RunID,
			ChangePct: stats.Percent(step.Diff), Verdict: m.direction(step.Diff),
			Before: math.Exp(step.From), After: math.Exp(step.From + step.Diff),
			Differences: append(Differences(before.Setup, after.Setup), tagDifferences(before.Tags, after.Tags)...),
		}
		if a, b := before.EngineCommit, after.EngineCommit; a != "" && b != "" && !schema.SameCommit(a, b) {
			change.CommitRange = a + ".." + b
		}
		h.Changes = append(h.Changes, change)
	}
}

// ChangesIn returns the changes of one series, oldest first.
func (h *History) ChangesIn(s Series) []Change {
	return slices.DeleteFunc(slices.Clone(h.Changes), func(c Change) bool {
		return c.WorkloadID != s.WorkloadID || c.Metric != s.Metric
	})
}

func startOf(row *schema.Result) *time.Time {
	if row.StartedAt.IsZero() {
		return nil
	}
	return new(row.StartedAt.UTC())
}
