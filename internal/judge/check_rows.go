package judge

import (
	"slices"
	"strconv"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

func (c *Check) checkLimits(limits []Limit, points []point, doubts *digest) {
	var wanted []point
	byPoint := map[string][]Limit{}
	for _, limit := range limits {
		if byPoint[limit.WorkloadID] == nil {
			wanted = append(wanted, point{Workload: limit.Workload})
		}
		byPoint[limit.WorkloadID] = append(byPoint[limit.WorkloadID], limit)
	}
	var missing []point
	covered := make([]bool, len(points))
	for i, j := range (pairing{}).match(wanted, points) {
		limits := byPoint[wanted[i].WorkloadID]
		if j < 0 {
			j = partlyNamed(wanted[i], points)
		}
		if j < 0 {
			c.addMissing(limits)
			missing = append(missing, wanted[i])
			continue
		}
		covered[j] = true
		for _, excuse := range excuses(pairing{}.mismatches(&wanted[i].Workload, &points[j].Workload), "the baseline", "the run") {
			doubts.addf("", "checked although %s", excuse)
		}
		c.checkPoint(limits, points[j])
	}
	if text, _ := describeMismatches(pairing{}.obstacles(missing, points)); text != "" {
		c.warnf("the missing point and the run's nearest differ in %s", text)
	}
	for j, p := range points {
		if !covered[j] {
			doubts.addf(p.Label(), "%s has no limit for part of the run", c.Against)
		}
	}
}

// partlyNamed finds the point of a limit that leaves parts of its workload out,
// as one added by hand does, although other limits have taken that point.
func partlyNamed(wanted point, points []point) int {
	j := pairing{}.match([]point{wanted}, points)[0]
	if j < 0 || slices.ContainsFunc(pairing{}.mismatches(&wanted.Workload, &points[j].Workload), func(m mismatch) bool { return m.a != "" }) {
		return -1
	}
	return j
}

func (c *Check) addMissing(limits []Limit) {
	for _, limit := range limits {
		c.Rows = append(c.Rows, CheckRow{
			Workload: limit.Workload, Metric: limit.Metric, Bound: limit.Bound, Reason: "the run lacks this point",
		})
	}
}

func (c *Check) checkPoint(limits []Limit, p point) {
	var before stats.Tally
	for _, limit := range limits {
		metric, err := schema.MetricNamed(limit.Metric)
		if err != nil {
			c.failf("%v", err)
			continue
		}
		row := checkValue(p, measureOf(metric), limit.Bound)
		row.Provisional, row.CatchesPct = limit.Provisional, limit.CatchesPct
		if c.Rows = append(c.Rows, row); limit.Requests > before.Total {
			before = stats.Tally{Failed: limit.FailedRequests, Total: limit.Requests}
		}
	}
	if before.Total > 0 || limits[0].N > 0 {
		c.checkFailures(p, before)
	}
}

// checkFailures adds a row where clearly more requests failed than before.
func (c *Check) checkFailures(p point, before stats.Tally) {
	now := tallyOf(p.rows)
	if before.Total == 0 {
		before.Total = now.Total // without counts, none is taken to have failed
	}
	if p.status() == schema.StatusOK && now.ClearlyAbove(before) {
		c.Rows = append(c.Rows, CheckRow{
			Workload: p.Workload, Metric: MetricFailures, Value: new(100 * now.Rate()), Bound: Bound{Max: new(100 * before.Rate())},
			Reason: strconv.Itoa(now.Failed) + " of " + count(now.Total, "request") + " failed",
		})
	}
}

func checkValue(p point, m measure, bound Bound) CheckRow {
	row := CheckRow{Workload: p.Workload, Metric: m.Name, Bound: bound, Value: center(p.launches(m))}
	if i := slices.IndexFunc(p.rows, func(r *schema.Result) bool { return r.Status != schema.StatusOK }); i >= 0 {
		row.Reason = "the point is " + p.rows[i].Status
		if p.status() == schema.StatusOK {
			row.Reason = "a repeat is " + p.rows[i].Status
		}
		return row
	}
	if row.Value == nil {
		row.Reason = "the run lacks this metric"
		return row
	}
	room := bound.room(*row.Value)
	if row.Passed = room >= 0; bound.Value() > 0 {
		row.HeadroomPct = new(100 * room / bound.Value())
	}
	return row
}

// checkRule skips a prefill or decode point without the metric, as long as another point has it.
func (c *Check) checkRule(rule schema.Rule, points []point, doubts *digest) {
	m := measureOf(rule.Metric)
	measured := slices.ContainsFunc(points, func(p point) bool { return len(p.launches(m)) > 0 })
	for _, p := range points {
		row := checkValue(p, m, BoundOf(rule))
		if measured && row.Value == nil && p.status() == schema.StatusOK && p.Phase != schema.PhaseServe {
			doubts.addf(p.Label(), "%s is not checked where the phase has no such metric", rule)
			continue
		}
		c.Rows = append(c.Rows, row)
	}
}
