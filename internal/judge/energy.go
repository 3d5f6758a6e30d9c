package judge

import (
	"fmt"
	"slices"

	"perfdb/schema"
)

// Energy is compared without being asked for, wherever both sides have it. It is judged
// in a comparison of its own, so that it takes no part in a gate or in any other verdict.

var (
	tokenEnergy = measureNamed(schema.MetricEnergy)
	gpuPower    = measureNamed("gpu_power_w")
)

// compareEnergy adds a candidate's energy at some pairs of points to c.energy.
func (c *comparer) compareEnergy(pairs []pair) {
	if len(c.options.Metrics) > 0 {
		return
	}
	if c.energy == nil {
		c.energy = &Comparison{NoiseGiven: c.NoiseGiven}
	}
	apart := comparer{
		Comparison: c.energy, options: c.options, reference: c.reference, candidate: c.candidate,
		sequential: c.sequential, past: c.past, noiseRuns: map[string]bool{},
	}
	first := len(apart.Rows)
	for _, p := range pairs {
		a, b := p.reference.launches(tokenEnergy), p.candidate.launches(tokenEnergy)
		if len(a) > 0 && len(b) > 0 && !p.otherRows && p.candidate.status() == schema.StatusOK {
			apart.addEstimate(c.newRow(p), p, tokenEnergy, a, b)
		}
	}
	apart.addOverall(apart.Rows[first:])
}

// requireEnergy keeps a gate that names power or energy from passing over a point where the
// reference has none. Unlike other metrics, they are often absent at only some points.
func (c *comparer) requireEnergy(p pair, m measure) {
	isExpected := m.Name == gpuPower.Name || m.Name == tokenEnergy.Name && p.reference.Phase != schema.PhasePrefill
	if isExpected && len(p.reference.launches(m)) == 0 {
		c.unchecked = appendNew(c.unchecked,
			fmt.Sprintf("%s lacks %s at %s; its warnings say why", c.reference.Ref, m.Name, p.reference.Label()))
	}
}

// decideEnergy gives the verdicts on energy, which the sentences need.
func (c *Comparison) decideEnergy() {
	if c.energy != nil {
		c.energy.decide(false)
	}
}

// withEnergy adds a clause on a candidate's energy, where that has clearly changed.
func (c *Comparison) withEnergy(ref string, clauses []string) []string {
	if c.energy == nil {
		return clauses
	}
	e := c.energy.Headline(ref)
	if e.change == nil || e.Verdict != Better && e.Verdict != Worse {
		return clauses
	}
	ratio := *e.Candidate / *e.Reference
	clause := fmt.Sprintf("%.0f%% less", 100*(1-ratio))
	if ratio >= 2 {
		clause = fmt.Sprintf("%.1f× the", ratio)
	} else if ratio > 1 {
		clause = fmt.Sprintf("%.0f%% more", 100*(ratio-1))
	}
	clause += " " + tokenEnergy.Label
	_, points := c.headlines(ref)
	_, known := c.energy.headlines(ref)
	if known = max(known, 1); known < points { // a single point has no mean to count it
		clause += fmt.Sprintf(" at the %d with a figure", known)
	}
	if c.caveat(ref) == "" { // else the whole sentence has it
		clause += c.energy.caveat(ref)
	}
	return append(clauses, clause)
}

// showEnergy puts the energy among the other rows, once those have decided everything.
func (c *Comparison) showEnergy() {
	if c.energy == nil {
		return
	}
	for _, row := range c.energy.Rows {
		row.Ungated, row.DetectablePct = true, nil
		c.Rows = append(c.Rows, row)
	}
	for _, overall := range c.energy.Overall {
		overall.Ungated, overall.DetectablePct = true, nil
		c.Overall = append(c.Overall, overall)
	}
	if c.Gate != nil && slices.ContainsFunc(c.energy.Rows, func(row Row) bool { return row.Verdict == Worse }) {
		c.notef("energy is shown but not gated; --metric %s gates it", schema.MetricEnergy)
	}
}

// addPower gives a capacity the power of its replicas, each at the load that it holds.
func (row *Capacity) addPower(p point) {
	watts := center(p.launches(gpuPower))
	if watts == nil {
		return
	}
	row.KWPerReplica = new(*watts / 1000)
	if row.Replicas != nil {
		row.KW = new(*watts / 1000 * float64(*row.Replicas))
	}
}
