package judge

import "slices"

// A Winner is the setup of a comparison with the most throughput within the SLO.
type Winner struct {
	Ref string `json:"ref"` // its side
	// Clear means that it is the reference and every candidate is worse, or that it is better than the reference.
	Clear bool `json:"clear"`
	// Close names the other setups whose change lies within the winner's interval.
	Close []string `json:"close"`
	// Estimate is its headline against the reference, and nil for the reference itself.
	Estimate *Estimate `json:"estimate"`
}

// winner is nil unless the comparison is of throughput within an SLO, and some setup holds one with sound answers.
func (c *Comparison) winner() *Winner {
	headlines := map[string]Estimate{}
	best := &Winner{Ref: c.Sides[0].Ref, Clear: true, Close: []string{}}
	for _, side := range c.Sides[1:] {
		estimates, _ := c.headlines(side.Ref)
		if len(estimates) == 0 || !estimates[0].measure.column.WithinSLO() || c.breaksSomewhere(side.Ref) ||
			c.FidelityOf(side.Ref).Fails() {
			continue
		}
		e := estimates[0]
		headlines[side.Ref] = e
		if *e.Candidate > *e.Reference && (best.Estimate == nil || e.exceeds(*best.Estimate)) {
			best.Ref, best.Estimate = side.Ref, &e
		}
	}
	isWithin := func(row Row) bool { return row.measure.column.WithinSLO() && *row.Reference > 0 }
	if best.Estimate == nil && (!slices.ContainsFunc(c.Rows, isWithin) || c.referenceFault() != "") {
		return nil
	}
	for _, side := range c.Sides[1:] {
		e, ranked := headlines[side.Ref]
		switch {
		case !ranked:
		case side.Ref == best.Ref:
			best.Clear = e.Verdict == Better
		case best.Estimate == nil && e.Verdict != Worse:
			best.Clear = false
			best.Close = append(best.Close, side.Ref)
		case best.Estimate != nil && best.Estimate.LowPct != nil && orZero(e.ChangePct) >= *best.Estimate.LowPct:
			best.Close = append(best.Close, side.Ref)
		}
	}
	return best
}

// exceeds compares two candidates' changes from one reference, which may be zero.
func (e Estimate) exceeds(other Estimate) bool {
	if e.ChangePct == nil || other.ChangePct == nil {
		return *e.Candidate > *other.Candidate
	}
	return *e.ChangePct > *other.ChangePct
}

// breaksSomewhere reports whether a candidate failed, or held no load, at any workload.
func (c *Comparison) breaksSomewhere(ref string) bool {
	return slices.ContainsFunc(c.Rows, func(row Row) bool {
		return row.Ref == ref && (row.measure.Name == "" && row.Verdict == Worse || row.pair.candidate.holdsNoLoad())
	})
}
