package judge

import (
	"fmt"
	"slices"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// An Estimate is a change with its uncertainty and verdict. Reference and
// Candidate are geometric means over launches.
type Estimate struct {
	Metric      string   `json:"metric"`
	Reference   *float64 `json:"reference"`
	Candidate   *float64 `json:"candidate"`
	ChangePct   *float64 `json:"change_pct"`
	LowPct      *float64 `json:"low_pct"` // the 95% interval, not corrected for other rows
	HighPct     *float64 `json:"high_pct"`
	NReference  int      `json:"n_reference"` // launches
	NCandidate  int      `json:"n_candidate"`
	Verdict     Verdict  `json:"verdict"`
	Provisional bool     `json:"provisional"` // the noise is assumed, not measured

	NoisePct      *float64 `json:"noise_pct"`
	FromHistory   bool     `json:"noise_from_history"`
	DetectablePct *float64 `json:"detectable_pct"` // the smallest regression found nine times in ten
	// More launches a side: to end an inconclusive verdict (stats.MostLaunches
	// means that many or more), and to measure a noise that is assumed.
	LaunchesToSettle  int    `json:"launches_to_settle,omitempty"`
	LaunchesToMeasure int    `json:"launches_to_measure,omitempty"`
	Reason            string `json:"reason,omitempty"` // for a verdict that needs no test

	measure measure
	change  *stats.Change // nil where no test applies
	pair    pair
}

func (e *Estimate) setChange(change stats.Change) {
	low, high := change.Interval()
	e.change, e.Provisional, e.NoisePct = &change, change.Provisional, new(100*change.Noise)
	e.ChangePct = new(100 * (*e.Candidate / *e.Reference - 1))
	e.LowPct, e.HighPct = new(stats.Percent(low)), new(stats.Percent(high))
	e.NReference, e.NCandidate = change.Launches()
	e.FromHistory = !change.Provisional && change.Observed.DF > e.NReference+e.NCandidate-2
	e.LaunchesToMeasure = change.LaunchesToMeasure()
}

func (d *duel) addRows(p pair) {
	row := Row{Ref: d.candidate.Ref, Workload: p.reference.Workload}
	if p.candidate.WorkloadID != p.reference.WorkloadID {
		row.PairedWith = &p.candidate.Workload
	}
	outcome, changed := outcomeChange(p)
	if row.Estimate = outcome; changed {
		d.Rows = append(d.Rows, row)
	}
	if p.reference.bestStatus() != schema.StatusOK || p.candidate.status() != schema.StatusOK {
		if !changed {
			d.doubts.addf(row.Label(), "nothing to compare: %s is %s and %s is %s",
				d.reference.Ref, p.reference.bestStatus(), d.candidate.Ref, p.candidate.status())
		}
		return
	}
	for _, m := range d.measures(p.reference.Workload) {
		a, b := p.reference.launches(m), p.candidate.launches(m)
		switch {
		case len(a) > 0 && len(b) > 0:
			row.Estimate = d.estimate(p, m, a, b)
			d.Rows = append(d.Rows, row)
		case len(a) > 0:
			d.doubts.addf("", "%s lacks %s, so it is not compared", d.candidate.Ref, m.Name)
			d.unchecked = appendNew(d.unchecked, fmt.Sprintf("%s lacks %s; --metric chooses what to gate", d.candidate.Ref, m.Name))
		case len(b) > 0:
			d.doubts.addf("", "%s lacks %s, so it is not compared", d.reference.Ref, m.Name)
		}
	}
}

// outcomeChange judges whether a point stopped or began to work.
func outcomeChange(p pair) (e Estimate, changed bool) {
	e = Estimate{NReference: p.reference.launchCount(), NCandidate: p.candidate.launchCount(), Verdict: Worse}
	was, is := p.reference.bestStatus(), p.candidate.status()
	if (was == schema.StatusOK) != (is == schema.StatusOK) {
		if e.Metric, e.Reason = MetricStatus, fmt.Sprintf("was %s, is %s", was, is); is == schema.StatusOK {
			e.Verdict = Better
		}
		return e, true
	}
	before, after := tallyOf(p.reference.rows), tallyOf(p.candidate.rows)
	if before.ClearlyAbove(after) {
		e.Verdict = Better
	} else if !after.ClearlyAbove(before) {
		return e, false
	}
	e.Metric, e.Reference, e.Candidate = MetricFailures, new(100*before.Rate()), new(100*after.Rate())
	e.Reason = fmt.Sprintf("%d of %d requests failed, against %d of %d", after.Failed, after.Total, before.Failed, before.Total)
	return e, true
}

func (d *duel) noise(pairs []pair, m measure) stats.Noise {
	return stats.Noise{History: d.past.spread(pairs, m), Assumed: m.assumedNoise(), Given: d.options.Noise}
}

func (d *duel) estimate(p pair, m measure, a, b []group) Estimate {
	e := Estimate{Metric: m.Name, Reference: center(a), Candidate: center(b), measure: m, pair: p}
	if slices.ContainsFunc(a, hasZero) || slices.ContainsFunc(b, hasZero) {
		e.judgeZeros(a, b)
		return e
	}
	e.setChange(stats.Compare(sampleOf(a), sampleOf(b), d.noise([]pair{p}, m)))
	if d.options.Noise > 0 && e.change.NoisierThanAssumed() {
		d.doubts.addf(p.reference.Label(), "the launches scatter more than --noise says; leave it out to use their own scatter")
	}
	return e
}

// judgeZeros handles values that have no ratio, such as a goodput of nothing.
func (e *Estimate) judgeZeros(a, b []group) {
	e.NReference, e.NCandidate, e.Reason = len(a), len(b), "a value is zero"
	if *e.Reference > 0 {
		e.ChangePct = new(100 * (*e.Candidate / *e.Reference - 1))
	}
	switch {
	case *e.Reference == 0 && *e.Candidate == 0:
		e.Verdict = Same
	case *e.Candidate == 0 && !slices.ContainsFunc(a, hasZero), *e.Reference == 0 && !slices.ContainsFunc(b, hasZero):
		e.Verdict = e.measure.direction(*e.Candidate - *e.Reference)
	default:
		e.Verdict = Inconclusive
	}
}

func (d *duel) addOverall(rows []Row) {
	var order []string
	byMetric := map[string][]Estimate{}
	for _, row := range rows {
		if row.change != nil {
			order, byMetric[row.Metric] = appendNew(order, row.Metric), append(byMetric[row.Metric], row.Estimate)
		}
	}
	for _, metric := range order {
		if estimates := byMetric[metric]; len(estimates) > 1 {
			d.Overall = append(d.Overall, Overall{Ref: d.candidate.Ref, Points: len(estimates), Estimate: d.overall(estimates)})
		}
	}
}

// overall tests each launch's mean over the points where enough launches cover
// them all, since only that shows how far the points move together.
func (d *duel) overall(estimates []Estimate) Estimate {
	var (
		pairs                  []pair
		as, bs                 []point
		references, candidates []float64
		changes                []stats.Change
	)
	for _, e := range estimates {
		pairs, as, bs = append(pairs, e.pair), append(as, e.pair.reference), append(bs, e.pair.candidate)
		references, candidates = append(references, *e.Reference), append(candidates, *e.Candidate)
		changes = append(changes, *e.change)
	}
	m, change := estimates[0].measure, stats.Average(changes)
	a, allOfA := acrossPoints(as, m)
	b, allOfB := acrossPoints(bs, m)
	if allOfA && allOfB {
		if measured := stats.Compare(stats.Singles(a), stats.Singles(b), d.noise(pairs, m)); !measured.Provisional {
			change = measured
		}
	}
	e := Estimate{Metric: m.Name, Reference: new(average(references)), Candidate: new(average(candidates)), measure: m}
	e.setChange(change)
	return e
}
