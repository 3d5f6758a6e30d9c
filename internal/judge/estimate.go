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
	Metric      string   `json:"metric"`      // the metric's column
	Reference   *float64 `json:"reference"`   // the reference's geometric mean over its launches
	Candidate   *float64 `json:"candidate"`   // the candidate's
	ChangePct   *float64 `json:"change_pct"`  // the change in percent
	LowPct      *float64 `json:"low_pct"`     // the low end of its 95% interval, not corrected for other rows
	HighPct     *float64 `json:"high_pct"`    // the high end
	NReference  int      `json:"n_reference"` // the reference's launches
	NCandidate  int      `json:"n_candidate"` // the candidate's launches
	Verdict     Verdict  `json:"verdict"`     // better, worse, same or inconclusive; none for a column that is no metric
	Provisional bool     `json:"provisional"` // the noise is assumed, not measured
	// Sequential says that the launches are from --repeat auto, and that the interval allows for it.
	Sequential bool `json:"sequential,omitempty"`
	// Ungated marks a metric that was not asked for, and whose verdict counts in no gate.
	Ungated bool `json:"ungated,omitempty"`

	NoisePct    *float64 `json:"noise_pct"`          // the scatter between launches, in percent
	FromHistory bool     `json:"noise_from_history"` // earlier runs gave that scatter
	// UnsteadyPct is how much the machine's speed varied within the launches, where that raised an assumed noise.
	UnsteadyPct   *float64 `json:"unsteady_pct,omitempty"`
	DetectablePct *float64 `json:"detectable_pct"` // the smallest regression found nine times in ten
	// LaunchesToSettle is how many more launches a side would end an inconclusive verdict. At its cap, it means that many or more.
	LaunchesToSettle  int    `json:"launches_to_settle,omitempty"`
	LaunchesToMeasure int    `json:"launches_to_measure,omitempty"` // how many more would measure a noise that is assumed
	Reason            string `json:"reason,omitempty"`              // the reason for a verdict that needs no test

	measure measure
	change  *stats.Change // nil where no test applies
	pair    pair
	gap     float64 // of the reference's sweeps, as in answer
}

func (e *Estimate) setChange(change stats.Change) {
	low, high := change.Interval()
	e.change, e.Provisional, e.NoisePct = &change, change.Provisional, new(100*change.Noise)
	e.ChangePct = new(100 * (*e.Candidate / *e.Reference - 1))
	e.LowPct, e.HighPct = new(stats.Percent(low)), new(stats.Percent(high))
	e.NReference, e.NCandidate = change.Launches()
	e.FromHistory = !change.Provisional && change.Observed.DF > e.NReference+e.NCandidate-2
	e.Sequential = change.Sequential
	e.LaunchesToMeasure = change.LaunchesToMeasure()
}

func (c *comparer) newRow(p pair) Row {
	row := Row{Ref: c.candidate.Ref, Workload: p.reference.Workload}
	if p.candidate.WorkloadID != p.reference.WorkloadID {
		row.PairedWith = &p.candidate.Workload
	}
	return row
}

func (c *comparer) addRows(p pair) {
	row := c.newRow(p)
	outcome, changed := outcomeChange(p)
	if changed {
		row.Estimate = outcome
		c.Rows = append(c.Rows, row)
	}
	if !changed || outcome.Verdict != Worse {
		c.recheckFailures(row, p)
	}
	if p.reference.bestStatus() != schema.StatusOK || p.candidate.status() != schema.StatusOK {
		if !changed {
			c.doubts.rankf(Serious, Place{Point: row.Label()}, "nothing to compare: %s is %s and %s is %s",
				c.reference.Ref, p.reference.bestStatus(), c.candidate.Ref, p.candidate.status())
		}
		return
	}
	if p.otherRows {
		return
	}
	for _, m := range c.measures(p.reference.Workload) {
		if !m.judged() {
			c.addColumn(row, p, m)
			continue
		}
		c.requireEnergy(p, m)
		a, b := p.reference.launches(m), p.candidate.launches(m)
		const notCompared = "%s is missing, so it is not compared"
		switch {
		case len(a) > 0 && len(b) > 0:
			c.addEstimate(row, p, m, a, b)
		case len(a) > 0:
			c.doubts.rankf(Ordinary, Place{Side: c.candidate.Ref}, notCompared, m.Name)
			c.unchecked = appendNew(c.unchecked,
				fmt.Sprintf("%s lacks %s; --metric chooses what to gate", c.candidate.Ref, m.Name))
		case len(b) > 0:
			c.doubts.rankf(Ordinary, Place{Side: c.reference.Ref}, notCompared, m.Name)
		}
	}
}

// outcomeChange judges whether a point stopped or began to work.
func outcomeChange(p pair) (e Estimate, changed bool) {
	e = Estimate{
		Metric: MetricStatus, Verdict: Worse,
		NReference: p.reference.launchCount(), NCandidate: p.candidate.launchCount(),
	}
	was, is := p.reference.bestStatus(), p.candidate.status()
	if (was == schema.StatusOK) != (is == schema.StatusOK) {
		e.Reason = fmt.Sprintf("was %s, is %s", was, is)
		if is == schema.StatusOK {
			e.Verdict = Better
		}
		return e, true
	}
	if reason, found := crashes(p.candidate); found && was == schema.StatusOK {
		e.Reason = "was ok, " + reason
		return e, true
	}
	return shortfallChange(p)
}

func (c *comparer) noise(history pastNoise, m measure) stats.Noise {
	return stats.Noise{
		History: history.spread, Assumed: m.assumedNoise(), Given: c.options.Noise, Sequential: c.sequential,
		Least: LeastNoise(m.column),
	}
}

func (c *comparer) addEstimate(row Row, p pair, m measure, a, b []group) {
	row.Estimate = Estimate{Metric: m.Name, Reference: center(a), Candidate: center(b), measure: m, pair: p}
	if slices.ContainsFunc(a, hasZero) || slices.ContainsFunc(b, hasZero) {
		row.judgeZeros(a, b)
		if m.column.WithinSLO() {
			c.judgeNoLoad(&row)
		} else if row.Verdict == Inconclusive {
			c.unchecked = appendNew(c.unchecked, fmt.Sprintf("%s has no verdict, since it is zero in some launches", m.Name))
		}
		c.Rows = append(c.Rows, row)
		return
	}
	if m.column.WithinSLO() && c.withholdIfShort(&row) {
		c.Rows = append(c.Rows, row)
		return
	}
	row.gap = usualGap(c.reference.answers, p.reference.WorkloadID)
	history := c.past.noise([]pair{p}, m)
	noise := c.noise(history, m)
	noise.Unsteady = p.unsteady
	row.setChange(stats.Compare(sampleOf(a), sampleOf(b), noise))
	switch {
	case c.NoiseGiven && row.change.NoisierThanAssumed():
		c.doubts.rankf(Serious, c.placeOf(row.Label()),
			"the launches scatter more than --noise says; leave it out to use their own scatter")
	case !c.NoiseGiven && row.Provisional && noise.OfUnsteadiness() > m.assumedNoise()/2:
		row.UnsteadyPct = new(100 * p.unsteady)
	}
	if !c.NoiseGiven && row.change.Observed.DF > len(a)+len(b)-2 {
		for _, id := range history.runIDs {
			c.noiseRuns[id] = true
		}
	}
	c.addRechecks(row, a, b, noise)
	c.Rows = append(c.Rows, row)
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

func (c *comparer) addOverall(rows []Row) {
	var order []string
	byMetric := map[string][]Estimate{}
	for _, row := range rows {
		if row.change != nil {
			order = appendNew(order, row.Metric)
			byMetric[row.Metric] = append(byMetric[row.Metric], row.Estimate)
		}
	}
	for _, metric := range order {
		if estimates := byMetric[metric]; len(estimates) > 1 {
			overall := Overall{Ref: c.candidate.Ref, Points: len(estimates), Estimate: c.overall(estimates)}
			c.Overall = append(c.Overall, overall)
		}
	}
}

// overall tests each launch's mean over the points where enough launches cover
// them all, since only that shows how far the points move together.
func (c *comparer) overall(estimates []Estimate) Estimate {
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
		measured := stats.Compare(singles(a), singles(b), c.noise(c.past.noise(pairs, m), m))
		if !measured.Provisional {
			change = measured
		}
	}
	e := Estimate{Metric: m.Name, Reference: new(average(references)), Candidate: new(average(candidates)), measure: m}
	e.setChange(change)
	for _, one := range estimates {
		e.gap = max(e.gap, one.gap)
	}
	return e
}

func singles(launches []launchMean) stats.Sample {
	sample := make(stats.Sample, len(launches))
	for i, launch := range launches {
		sample[i] = []float64{launch.mean}
	}
	return sample
}
