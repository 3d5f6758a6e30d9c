package judge

import (
	"fmt"
	"math"
	"slices"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// A Bound is a floor or a ceiling; exactly one is set. A value at the bound passes.
type Bound struct {
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
}

// BoundOf returns a rule's bound.
func BoundOf(rule schema.Rule) Bound {
	if rule.AtMost {
		return Bound{Max: &rule.Bound}
	}
	return Bound{Min: &rule.Bound}
}

// Value returns the floor or the ceiling.
func (b Bound) Value() float64 {
	if b.Min != nil {
		return *b.Min
	}
	return orZero(b.Max)
}

// room is how far value is within the bound, and negative beyond it.
func (b Bound) room(value float64) float64 {
	if b.Min != nil {
		return value - *b.Min
	}
	return *b.Max - value
}

// A Limit bounds one metric at one point.
type Limit struct {
	schema.Workload
	Metric string `json:"metric"`
	Bound
	Center      float64 `json:"center"` // the geometric mean of the launches
	N           int     `json:"n"`      // launches
	Provisional bool    `json:"provisional"`

	NoisePct   float64 `json:"noise_pct"`
	CatchesPct float64 `json:"catches_pct"` // the smallest regression that fails nine times in ten
	PastRuns   int     `json:"past_runs"`   // with outliers and other levels
	PastFailed int     `json:"past_failed"` // how many of them are beyond the limit
	// The requests of the launches, against which a run's failures are held.
	Requests       int      `json:"requests"`
	FailedRequests int      `json:"failed_requests"`
	Outliers       []string `json:"outlier_run_ids,omitempty"`
}

// A track is one measure at one point, launch by launch.
type track struct {
	point    point
	measure  measure
	launches []group
	gains    []float64 // logarithms, turned so that higher is better
	level    stats.Level
}

func newTrack(p point, m measure) (track, bool) {
	t := track{point: p, measure: m, launches: slices.DeleteFunc(p.launches(m), hasZero)}
	if len(t.launches) == 0 {
		return t, false
	}
	for _, value := range averages(t.launches) {
		t.gains = append(t.gains, m.gain(math.Log(value)))
	}
	t.level = stats.BestLevel(t.gains, m.assumedNoise())
	return t, true
}

func (t track) keptRows() []*schema.Result {
	var rows []*schema.Result
	for _, launch := range stats.Pick(t.launches, t.level.Kept) {
		rows = append(rows, launch.rows...)
	}
	return rows
}

func (t track) limit(margin, alpha float64) Limit {
	m, tally := t.measure, tallyOf(t.keptRows())
	bound := stats.Predict(stats.Pick(t.gains, t.level.Kept), m.assumedNoise(), alpha)
	limit := Limit{
		Workload: t.point.Workload, Metric: m.Name, Center: *center(stats.Pick(t.launches, t.level.Kept)),
		N: len(t.level.Kept), Provisional: bound.Provisional && margin == 0, NoisePct: 100 * bound.Noise,
		Requests: tally.Total, FailedRequests: tally.Failed,
	}
	factor := math.Exp(m.gain(-bound.Distance))
	if margin > 0 {
		factor = 1 + m.gain(-margin)
	}
	edge := stats.RoundOutward(limit.Center*factor, !m.HigherIsBetter)
	limit.Bound = BoundOf(schema.Rule{AtMost: !m.HigherIsBetter, Bound: edge})
	bound.Distance = math.Abs(math.Log(edge / limit.Center))
	limit.CatchesPct = m.lossPct(bound.Catches())
	for _, value := range averages(t.point.runs(m)) {
		if limit.PastRuns++; limit.room(value) < 0 {
			limit.PastFailed++
		}
	}
	for _, launch := range stats.Pick(t.launches, t.level.Outliers) {
		for _, row := range launch.rows {
			limit.Outliers = appendNew(limit.Outliers, row.RunID)
		}
	}
	return limit
}

// explain says which launches the limit does not rest on, and why. A regression
// goes among the alarms, so that lesser doubts cannot crowd it out.
func (t track) explain(limit *Limit, alarms, doubts *digest, onlyPoint bool) {
	at := t.measure.Name
	if !onlyPoint {
		at += " at " + t.point.Label()
	}
	firstRun := func(launch int) string { return t.launches[launch].rows[0].RunID }
	if from := t.level.Regressed; from > 0 {
		alarms.addf(fmt.Sprintf("%+.1f%% %s", t.measure.lossPct(-t.level.Loss), at),
			"the limits keep the level from before a regression; `perfdb tag %s baseline=accept` accepts it from that run on", firstRun(from))
	}
	if t.point.status() != schema.StatusOK {
		alarms.addf(t.point.Label(), "the newest run is %s, and the limits keep the earlier level", t.point.status())
	}
	if from := t.level.Improved; from > 0 {
		doubts.addf(at, "a lasting improvement began at run %s, so earlier runs are left out", firstRun(from))
	}
	for _, id := range limit.Outliers {
		doubts.addf(at, "run %s is an outlier and is left out", id)
	}
	if limit.NoisePct > 200*t.measure.assumedNoise() {
		doubts.addf(at, "the launches scatter over twice as much as is usual; see `perfdb history`, and tag a bad run baseline=exclude")
	}
}
