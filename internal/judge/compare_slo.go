package judge

import (
	"fmt"
	"slices"

	"perfdb/internal/slo"
	"perfdb/schema"
)

// This file holds what a comparison does for throughput within an SLO.

// scopeOf reads searches within their SLO by default, unless a side has none to be read by.
func (o CompareOptions) scopeOf(newest []*schema.Result) scope {
	s := newScope(o.Metrics, o.SLO)
	s.everyLoad = true
	if len(s.metrics) > 0 || s.slo != nil || !slices.ContainsFunc(newest, slo.IsSearch) {
		return s
	}
	s.reads = everyRun
	if slices.ContainsFunc(newest, func(row *schema.Result) bool { return slo.Of(row) == nil }) {
		s.reads = noRun
	}
	return s
}

// readSides gives each side the points that the scope sees.
func (c *Comparison) readSides(options CompareOptions) (scope, error) {
	newest := make([]*schema.Result, len(c.Sides))
	for i := range c.Sides {
		newest[i] = c.Sides[i].newest()
	}
	s := options.scopeOf(newest)
	if s.reads == noRun {
		c.notef("the sides are compared at the loads that both tried, since not each has an SLO; " +
			"--slo compares their throughput within one")
	}
	for i := range c.Sides {
		side := &c.Sides[i]
		if !slices.ContainsFunc(side.runs, s.readsWithinSLO) {
			continue
		}
		if s.asksWithinSLO() && s.slo == nil && slo.Of(newest[i]) == nil {
			return s, fmt.Errorf("%s was measured without an SLO; %s", side.Ref, giveAnSLO)
		}
		runs := slo.JoinLoads(side.runs)
		side.points = s.pointsOf(runs...)
		if i == 0 {
			side.dropNoLoad(&c.Remarks)
		}
		side.Launches = 0
		for _, p := range side.points {
			side.Launches = max(side.Launches, p.launchCount())
		}
		for _, r := range runs {
			side.answers = append(side.answers, answersOf(r, s.slo)...)
		}
	}
	return s, nil
}

// dropNoLoad leaves out a reference's launches that held no load where others did, so that they excuse no candidate.
func (s *Side) dropNoLoad(remarks *Remarks) {
	for i, p := range s.points {
		if !p.holdsNoLoad() || !(scope{}).hasValue([]point{p}) {
			continue
		}
		var ids []string
		for _, row := range p.rows {
			if holdsNoLoad(row) {
				ids = appendNew(ids, row.RunID)
			}
		}
		s.points[i].rows = slices.DeleteFunc(slices.Clone(p.rows), holdsNoLoad)
		remarks.Warnf(Serious, "%s: left out the launches in which %s: %s", s.Ref, noLoadHolds, some(ids))
	}
}

const giveAnSLO = "give one, as --slo 'ttft_p99_ms<=500,tpot_p50_ms<=50'"

// pastRows returns the history as the scope sees it. Only a search is known to be there whole.
func (s scope) pastRows(history []schema.Result) []schema.Result {
	if !slices.ContainsFunc(history, func(row schema.Result) bool { return slo.IsSearch(&row) }) {
		return history
	}
	var rows []schema.Result
	for _, r := range sortedRuns(schema.Selection{Rows: history}) {
		if slo.IsSearch(&r[0]) {
			r = s.rowsOf(r)
		}
		rows = append(rows, r...)
	}
	return rows
}

// otherSLOs is nil unless the newest runs of the sides are read by different SLOs.
func (c *comparer) otherSLOs() error {
	ignored := slices.Contains(c.options.Ignore, "workload_options")
	if ignored || len(c.reference.answers) == 0 || len(c.candidate.answers) == 0 {
		return nil
	}
	wanted := c.candidate.answers[len(c.candidate.answers)-1].SLO()
	if slices.ContainsFunc(c.reference.answers, func(a answer) bool { return a.SLO() == wanted }) {
		return nil
	}
	return fmt.Errorf("%s and %s have different SLOs (%s against %s); --slo holds both to one",
		c.reference.Ref, c.candidate.Ref, c.reference.answers[len(c.reference.answers)-1].SLO(), wanted)
}

// judgeNoLoad gives the verdict on a row in which some launch held no load.
func (c *comparer) judgeNoLoad(row *Row) {
	reference, candidate := row.pair.reference, row.pair.candidate
	switch {
	case !candidate.holdsNoLoad():
		row.Reason = noLoadHolds + " in " + c.reference.Ref
	case !reference.holdsNoLoad() && candidate.newestRun().holdsNoLoad():
		row.Verdict, row.Reason = Worse, noLoadHolds
	default:
		row.Verdict, row.Reason = Inconclusive, noLoadHolds+" in some launches"
		c.unchecked = appendNew(c.unchecked, fmt.Sprintf("%s in %s at %s", noLoadHolds, c.candidate.Ref, row.Label()))
	}
}

// stopsShort returns the side that reads lower only because it never tried the
// loads at which the other held, or nil.
func (c *comparer) stopsShort(row Row) *Side {
	lower, higher := c.candidate, c.reference
	ofLower, ofHigher := row.pair.candidate.WorkloadID, row.pair.reference.WorkloadID
	if *row.Candidate > *row.Reference {
		lower, higher, ofLower, ofHigher = higher, lower, ofHigher, ofLower
	}
	load := func(side *Side, a answer) float64 {
		if c.options.PerGPU {
			return slo.Load(&a.Best.Workload) / float64(gpus(&side.Setup))
		}
		return slo.Load(&a.Best.Workload)
	}
	for _, a := range lower.answers {
		heldMore := func(b answer) bool {
			return b.WorkloadID == ofHigher && b.Best != nil && load(higher, b) > load(lower, a)
		}
		if a.WorkloadID == ofLower && a.isLowerBound() && slices.ContainsFunc(higher.answers, heldMore) {
			return lower
		}
	}
	return nil
}

// withholdIfShort takes the test from a row whose change may be no more than where a sweep ended.
func (c *comparer) withholdIfShort(row *Row) (withheld bool) {
	side := c.stopsShort(*row)
	if side == nil {
		return false
	}
	row.ChangePct = new(100 * (*row.Candidate / *row.Reference - 1))
	row.NReference, row.NCandidate = row.pair.reference.launchCount(), row.pair.candidate.launchCount()
	row.Verdict = Inconclusive
	row.Reason = side.Ref + " never tried the load that the other side held; sweep it further"
	c.doubts.rankf(Serious, c.placeOf(row.Label()), "no verdict, since %s", row.Reason)
	c.unchecked = appendNew(c.unchecked, row.Reason)
	return true
}
