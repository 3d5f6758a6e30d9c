package judge

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// alpha is the chance of any false finding, better or worse, in one family of tests.
const alpha = 0.05

// A family is the tests that share one error budget.
type family struct{ rows, overall []*Estimate }

// decide gives the verdicts. A family is one candidate's metric or, for a gate, everything.
func (c *Comparison) decide(gate bool) {
	families := map[[2]string]*family{}
	familyOf := func(ref, metric string) *family {
		key := [2]string{ref, metric}
		if gate {
			key = [2]string{}
		}
		if families[key] == nil {
			families[key] = &family{}
		}
		return families[key]
	}
	for i := range c.Rows {
		if row := &c.Rows[i]; row.change != nil {
			f := familyOf(row.Ref, row.Metric)
			f.rows = append(f.rows, &row.Estimate)
		}
	}
	for i := range c.Overall {
		f := familyOf(c.Overall[i].Ref, c.Overall[i].Metric)
		f.overall = append(f.overall, &c.Overall[i].Estimate)
	}
	for _, f := range families {
		budget := alpha
		if len(f.overall) > 0 {
			budget /= 2
		}
		decideTogether(f.rows, budget)
		decideTogether(f.overall, budget)
	}
}

func decideTogether(estimates []*Estimate, budget float64) {
	p := make([]float64, len(estimates))
	for i, e := range estimates {
		p[i] = e.change.P()
	}
	for i, significant := range stats.Holm(p, budget) {
		e, share := estimates[i], budget/float64(len(p))
		e.DetectablePct = new(acrossGap(e.measure.lossPct(e.change.Detectable(share)), e.gap))
		switch {
		case significant && e.change.Matters():
			e.Verdict = e.measure.direction(e.change.Diff)
		case e.change.Negligible():
			e.Verdict = Same
		default:
			e.Verdict, e.LaunchesToSettle = Inconclusive, e.change.LaunchesToSettle(share)
		}
	}
}

// headlines returns one estimate per metric of a candidate: the geometric mean
// where there is one.
func (c *Comparison) headlines(ref string) (estimates []Estimate, points int) {
	for _, row := range c.Rows {
		seen := slices.ContainsFunc(estimates, func(e Estimate) bool { return e.Metric == row.Metric })
		if row.Ref != ref || row.measure.Name == "" || seen {
			continue
		}
		e := row.Estimate
		if e.Verdict == NoVerdict {
			e = c.meanOfColumn(row)
		}
		i := slices.IndexFunc(c.Overall, func(o Overall) bool { return o.Ref == ref && o.Metric == row.Metric })
		if i >= 0 {
			e, points = c.Overall[i].Estimate, max(points, c.Overall[i].Points)
		}
		estimates = append(estimates, e)
	}
	return estimates, points
}

// Headline returns what a candidate's sentence says of the first metric or,
// where no point works on both sides, of the points that broke or began to work.
func (c *Comparison) Headline(ref string) Estimate {
	if estimates, _ := c.headlines(ref); len(estimates) > 0 {
		return estimates[0]
	}
	for _, row := range c.Rows {
		if row.Ref == ref {
			return row.Estimate
		}
	}
	return Estimate{Verdict: NoVerdict}
}

// meanOfColumn averages over the points a column that has no verdict.
func (c *Comparison) meanOfColumn(first Row) Estimate {
	var references, candidates []float64
	for _, row := range c.Rows {
		if row.Ref == first.Ref && row.Metric == first.Metric {
			references = append(references, *row.Reference)
			candidates = append(candidates, *row.Candidate)
		}
	}
	e := first.Estimate
	e.Reference, e.Candidate = new(stats.Mean(references)), new(stats.Mean(candidates))
	return e
}

// sentence gives every loss, but only the first gains.
func (c *Comparison) sentence(ref string) string {
	const mostGains = 2
	estimates, points := c.headlines(ref)
	var findings []string
	for i, e := range estimates {
		if i > 0 && e.column() == schema.MetricSLORequests && estimates[0].column() == schema.MetricSLOOutput &&
			e.Verdict == estimates[0].Verdict {
			continue // it says the same in other units
		}
		if e.Verdict == Worse || e.Verdict == NoVerdict || e.Verdict == Better && len(findings) < mostGains {
			findings = appendNew(findings, e.phrase())
		}
	}
	text := strings.Join(findings, ", ")
	if len(findings) == 0 && len(estimates) > 0 {
		text = noFinding(estimates)
	}
	if points > 1 {
		text += fmt.Sprintf(" over %d points", points)
	}
	before, after := c.exceptions(ref, estimates)
	clauses := []string{before, c.recheckClause(ref), text, after}
	clauses = slices.DeleteFunc(clauses, func(s string) bool { return s == "" })
	if len(clauses) == 0 {
		clauses = []string{"nothing could be compared"}
	}
	clauses = c.withAnswers(ref, clauses)
	if !c.FidelityOf(ref).IsBroken() {
		clauses = c.withEnergy(ref, clauses)
	}
	return fmt.Sprintf("%s vs %s: %s%s", ref, c.Sides[0].Ref, strings.Join(clauses, "; "), c.caveat(ref))
}

func (e Estimate) column() string { return e.measure.column.Name }

// recheckClause gives a candidate's first recheck, a loss before any gain.
func (c *Comparison) recheckClause(ref string) string {
	for _, verdict := range []Verdict{Worse, Better} {
		for _, r := range c.Rechecks {
			if r.Ref == ref && r.Verdict == verdict {
				return fmt.Sprintf("%s %s (%s)", verdict, r.Where(), r.Finding())
			}
		}
	}
	return ""
}

// caveat marks a sentence whose verdicts rest on a noise that was not measured.
func (c *Comparison) caveat(ref string) string {
	doubtful := func(e Estimate) bool { return e.Provisional && e.Verdict != Inconclusive }
	found := slices.ContainsFunc(c.Rows, func(r Row) bool { return r.Ref == ref && doubtful(r.Estimate) }) ||
		slices.ContainsFunc(c.Overall, func(o Overall) bool { return o.Ref == ref && doubtful(o.Estimate) }) ||
		slices.ContainsFunc(c.Rechecks, func(r Recheck) bool { return r.Ref == ref && doubtful(r.Estimate) })
	if found && !c.FidelityOf(ref).IsBroken() {
		return " (provisional)"
	}
	return ""
}

func noFinding(estimates []Estimate) string {
	switch first := estimates[0]; {
	case !slices.ContainsFunc(estimates, func(e Estimate) bool { return e.Verdict != Same }):
		return "the same within ±3%"
	case first.Verdict == Same:
		return "the same " + first.measure.Label + ", and no clear change in the rest"
	case first.change == nil && first.measure.column.WithinSLO():
		return "no verdict (" + first.Reason + ")"
	default:
		return "no clear change (" + first.phrase() + " may be noise)"
	}
}

// exceptions says what the headlines hide: points that broke or began to work,
// and points that are worse in a metric whose mean is not.
func (c *Comparison) exceptions(ref string, headlines []Estimate) (outcomes, losses string) {
	broke, mended, worse := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, row := range c.Rows {
		switch {
		case row.Ref != ref:
		case row.measure.Name == "" && row.Verdict == Worse:
			broke[row.WorkloadID] = true
		case row.measure.Name == "":
			mended[row.WorkloadID] = true
		case row.Verdict == Worse:
			told := func(e Estimate) bool { return e.Metric == row.Metric && e.Verdict == Worse }
			if !slices.ContainsFunc(headlines, told) {
				worse[row.WorkloadID] = true
			}
		}
	}
	switch {
	case len(broke) > 0:
		outcomes = "worse, with new failures at " + count(len(broke), "point")
	case len(mended) > 0:
		outcomes = "fewer failures at " + count(len(mended), "point")
	}
	if len(worse) > 0 {
		losses = "worse at " + count(len(worse), "point")
	}
	return outcomes, losses
}

// figure keeps three digits, and all of a larger number's.
func figure(value float64) string {
	if math.Abs(value) >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}

// phrase writes a small change in percent and a large one as a factor.
func (e Estimate) phrase() string {
	ratio, label := *e.Candidate / *e.Reference, e.measure.Label
	switch {
	case e.measure.column.WithinSLO() && *e.Candidate == 0:
		return noLoadHolds
	case e.measure.column.WithinSLO() && *e.Reference == 0:
		return "holds the SLO, which the reference does at no load"
	case e.Verdict == NoVerdict || ratio == 0 || math.IsInf(ratio, 0) || math.IsNaN(ratio):
		return fmt.Sprintf("%s %s → %s", label, figure(*e.Reference), figure(*e.Candidate))
	case ratio < 2 && ratio > 0.5 && e.measure.HigherIsBetter:
		return fmt.Sprintf("%+.1f%% %s", 100*(ratio-1), label)
	}
	direction, factor := "higher", max(ratio, 1/ratio)
	if ratio < 1 {
		direction = "lower"
	}
	switch {
	case factor < 2: // a bare sign leaves open whether a latency is better
		return fmt.Sprintf("%.1f%% %s %s", 100*math.Abs(ratio-1), direction, label)
	case factor < 10:
		return fmt.Sprintf("%.1f× %s %s", factor, direction, label)
	}
	return fmt.Sprintf("%.0f× %s %s", factor, direction, label)
}
