package judge

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"perfdb/internal/stats"
	"perfdb/schema"
)

// A Gate is everything that a run must meet.
type Gate struct {
	Against  string        // where Baseline came from, for the reader
	Baseline *Baseline     // may be nil
	Rules    []schema.Rule // hold at every point
	MaxAge   time.Duration // 0 allows any age
	Now      time.Time
	// Problems that the caller has found already; any of them fails the gate.
	Problems []string
}

// A Check is a gate's verdict on one run.
type Check struct {
	Passed       bool       `json:"passed"`
	RunID        string     `json:"run_id"`
	Name         string     `json:"name"`
	StartedAt    *time.Time `json:"started_at"`
	EngineCommit *string    `json:"engine_commit"`
	Against      string     `json:"against,omitempty"`
	Rows         []CheckRow `json:"rows"`
	Problems     []string   `json:"problems"` // what fails the gate whatever the rows say
	Remarks

	Setup schema.Setup  `json:"-"`
	Age   time.Duration `json:"-"` // unknown where StartedAt is nil
}

// A CheckRow is one limit held against the mean of a point's repeats.
type CheckRow struct {
	schema.Workload
	Metric string   `json:"metric"`
	Value  *float64 `json:"value"`
	Bound
	Passed      bool     `json:"passed"`
	HeadroomPct *float64 `json:"headroom_pct"` // of the limit; negative beyond it
	Provisional bool     `json:"provisional"`
	CatchesPct  float64  `json:"catches_pct,omitempty"`
	Reason      string   `json:"reason,omitempty"` // why it fails, where the value does not say
}

// Check holds the newest run of a selection, which must not be empty, against
// the gate. A gate that finds nothing to check fails.
func (g Gate) Check(selection schema.Selection) *Check {
	runs := sortedRuns(selection)
	newest := runs[len(runs)-1]
	head := &newest[0]
	c := &Check{
		RunID: head.RunID, Name: head.Name, EngineCommit: nullable([]string{head.EngineCommit})[0], Setup: head.Setup,
		Against: g.Against, Rows: []CheckRow{}, Problems: append([]string{}, g.Problems...), Remarks: noRemarks(),
	}
	if len(runs) > 1 {
		c.notef("%s: checked the newest of %d runs", selection.Ref, len(runs))
	}
	c.checkRun(head, g)
	points := pointsOf(newest)
	var doubts digest
	if g.Baseline != nil {
		c.checkSetup(g.Baseline)
		c.checkLimits(g.Baseline.Limits, points, &doubts)
	}
	for _, rule := range g.Rules {
		c.checkRule(rule, points, &doubts)
	}
	for _, p := range points {
		if tally := tallyOf(p.rows); tally.Failed > 0 {
			doubts.addf(p.Label(), "%d of %d requests failed, and they count in no latency", tally.Failed, tally.Total)
		}
		p.addWarnings(&doubts, "")
	}
	c.Warnings = append(c.Warnings, doubts.lines()...)
	if len(c.Rows) == 0 && len(c.Problems) == 0 {
		c.failf("there are no limits, so nothing was checked")
	}
	c.Passed = len(c.Problems) == 0 && c.Failed() == 0
	return c
}

// Failed counts the rows that did not pass.
func (c *Check) Failed() int {
	failed := 0
	for _, row := range c.Rows {
		if !row.Passed {
			failed++
		}
	}
	return failed
}

func (c *Check) failf(format string, args ...any) {
	c.Problems = append(c.Problems, fmt.Sprintf(format, args...))
}

func (c *Check) checkRun(head *schema.Result, g Gate) {
	if head.RunStatus == schema.RunInterrupted {
		c.failf("the run was interrupted; measure again")
	}
	if !head.StartedAt.IsZero() {
		c.StartedAt, c.Age = new(head.StartedAt.UTC()), g.Now.Sub(head.StartedAt)
	}
	switch {
	case g.MaxAge == 0:
	case c.StartedAt == nil:
		c.failf("the run has no start time, so --max-age cannot be met")
	case c.Age > g.MaxAge:
		c.failf("the run started %s ago, and --max-age allows %s; measure again", c.Age.Round(time.Second), g.MaxAge)
	}
}

func (c *Check) checkSetup(b *Baseline) {
	must := func(what, want, got string, same func(a, b string) bool) {
		switch {
		case want == "":
		case got == "":
			c.warnf("the limits are for %s %s, and the run's is unknown", what, want)
		case !same(want, got):
			c.failf("the limits are for %s %s, and the run has %s", what, want, got)
		}
	}
	must("model", b.Setup.Model, c.Setup.Model, SameModel)
	must("GPU", b.Setup.GPU, c.Setup.GPU, sameGPU)
	must("GPU count", lengthText(b.Setup.GPUCount), lengthText(c.Setup.GPUCount), strings.EqualFold)
	if b.Setup.ConfigID != "" && b.Setup.ConfigID != c.Setup.ConfigID && len(c.Problems) == 0 {
		var changes []string
		for _, difference := range Differences(b.Setup, c.Setup) {
			changes = append(changes, difference.String())
		}
		c.warnf("the run's config is not the baseline's: %s", some(changes))
	}
	if slices.Contains(b.RunIDs, c.RunID) {
		c.warnf("run %s is one of those that the limits come from, so a pass says little; check a newer run", c.RunID)
	}
}

func (c *Check) checkLimits(limits []Limit, points []point, doubts *digest) {
	var wanted []point
	byPoint := map[string][]Limit{}
	for _, limit := range limits {
		if byPoint[limit.WorkloadID] == nil {
			wanted = append(wanted, point{Workload: limit.Workload})
		}
		byPoint[limit.WorkloadID] = append(byPoint[limit.WorkloadID], limit)
	}
	covered := make([]bool, len(points))
	for i, j := range (pairing{}).match(wanted, points) {
		limits := byPoint[wanted[i].WorkloadID]
		if j < 0 {
			c.addMissing(limits)
			if text, _ := describeMismatches(pairing{}.obstacles(wanted[i:i+1], points)); text != "" {
				doubts.addf(wanted[i].Label(), "the run's nearest point differs from the limits' in %s", text)
			}
			continue
		}
		covered[j] = true
		for _, m := range (pairing{}).mismatches(&wanted[i].Workload, &points[j].Workload) {
			doubts.addf("", "checked although the limits' workload and the run's differ in %s", m)
		}
		c.checkPoint(limits, points[j])
	}
	for j, p := range points {
		if !covered[j] {
			doubts.addf(p.Label(), "%s has no limit for part of the run", c.Against)
		}
	}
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
	now := tallyOf(p.rows)
	if before.Total == 0 && limits[0].N > 0 {
		before.Total = now.Total // launches that report no counts are taken to have worked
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
