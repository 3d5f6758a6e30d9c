package judge

import (
	"math"
	"slices"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// A timeline is a series in the making.
type timeline struct {
	Series
	measure measure
	rows    []*schema.Result // one for each of Points
	idle    map[string]bool
}

func (t *timeline) observe(p point, gaps *digest) {
	for _, r := range p.runs(t.measure) {
		if hasZero(r) {
			gaps.addf(p.Label(), "left out run %s, whose %s is zero", r.key, t.Metric)
			continue
		}
		t.rows = append(t.rows, r.rows[0])
		t.Points = append(t.Points, Observation{
			RunID: r.key, StartedAt: startOf(r.rows[0]), Value: average(r.values),
			DateGuessed: r.rows[0].DateIsGuessed(), EngineCommit: nullable([]string{r.rows[0].EngineCommit})[0],
		})
	}
}

func (h *History) add(t timeline) {
	values := make([]float64, len(t.Points))
	for i, p := range t.Points {
		values[i] = math.Log(p.Value)
	}
	course := stats.Follow(values)
	for _, i := range course.Spikes {
		t.Points[i].Spike = true
	}
	for _, e := range course.Episodes {
		for i := e.At; i < e.End; i++ {
			t.Points[i].InEpisode = true
		}
		episode := Episode{Change: t.change(e.Step), Runs: e.End - e.At, BackRunID: t.Points[e.End].RunID}
		h.Episodes = append(h.Episodes, episode)
	}
	for _, step := range course.Steps {
		h.Changes = append(h.Changes, t.change(step))
	}
	h.Series = append(h.Series, t.Series)
}

func (t *timeline) change(step stats.Step) Change {
	previous := step.At - 1
	for previous > 0 && t.Points[previous].Apart() {
		previous--
	}
	before, after := t.rows[previous], t.rows[step.At]
	tags := slices.DeleteFunc(tagDifferences(before.Tags, after.Tags), func(d Difference) bool { return t.idle[d.Key] })
	change := Change{
		Subject: t.Subject, RunID: after.RunID, StartedAt: startOf(after), PreviousRunID: before.RunID,
		ChangePct: stats.Percent(step.Diff), Verdict: t.measure.direction(step.Diff),
		Before: math.Exp(step.From), After: math.Exp(step.From + step.Diff),
		DateGuessed: after.DateIsGuessed(),
		Differences: append(Differences(before.Setup, after.Setup), tags...),
	}
	if a, b := before.EngineCommit, after.EngineCommit; a != "" && b != "" && !schema.SameCommit(a, b) {
		change.CommitRange = a + ".." + b
	}
	return change
}
