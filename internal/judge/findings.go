package judge

import (
	"fmt"
	"maps"
	"slices"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// A CheckRow is one limit held against the mean of a point's repeats.
type CheckRow struct {
	schema.Workload
	Metric string   `json:"metric"` // the metric that is limited
	Value  *float64 `json:"value"`  // the mean of the point's repeats
	Bound
	Passed      bool     `json:"passed"`                // whether the limit holds
	HeadroomPct *float64 `json:"headroom_pct"`          // the room left, in percent of the limit; negative beyond it
	Provisional bool     `json:"provisional"`           // the limit rests on an assumed noise
	CatchesPct  float64  `json:"catches_pct,omitempty"` // the smallest regression that fails nine times in ten
	Reason      string   `json:"reason,omitempty"`      // why it fails, where the value does not say
	RunID       string   `json:"run_id"`                // the run that the value is from

	limit *Limit // nil for a rule
}

// ChangePct returns how far the value is from the level that the limit guards, if both are known.
func (r *CheckRow) ChangePct() *float64 {
	if r.Value == nil || r.limit == nil || r.limit.Center <= 0 {
		return nil
	}
	return new(100 * (*r.Value/r.limit.Center - 1))
}

// findings is how one run stands against limits. A check and the walk of a
// series both reach their verdict here, so they cannot disagree.
type findings struct {
	failuresOnly bool // rows leaves out the limits that are met

	rows     []CheckRow
	problems []string

	ofAnswers     string // the problem that is about the answers, if any
	brokenAnswers bool

	paired    []inexactPair
	missing   []point // that have limits and were not measured
	unlimited []point // that were measured and have no limits
}

// An inexactPair is a limit's workload and the one that was held to it, where the two differ.
type inexactPair struct{ wanted, measured schema.Workload }

func (f *findings) passes() bool {
	return len(f.problems) == 0 && !slices.ContainsFunc(f.rows, func(row CheckRow) bool { return !row.Passed })
}

// step returns the verdict on a run that had limits.
func (f *findings) step(r run) Step {
	step := Step{Rows: r, State: StateOK, Problems: f.problems, lastGood: -1, brokenAnswers: f.brokenAnswers}
	for _, row := range f.rows {
		if !row.Passed {
			step.Failures = append(step.Failures, row)
		}
	}
	switch {
	case len(step.Problems) > 0 || slices.ContainsFunc(step.Failures, func(row CheckRow) bool { return row.Reason != "" }):
		step.State = StateBroken
	case len(step.Failures) > 0:
		step.State = StateRegressed
	}
	return step
}

func (f *findings) failf(format string, args ...any) {
	f.problems = append(f.problems, fmt.Sprintf(format, args...))
}

func (f *findings) requireFinished(r run) {
	if interrupted(r) {
		f.failf("the run was interrupted; measure again")
	}
}

func (f *findings) holdTo(limits []pointLimits, points []point) {
	wanted := make([]point, len(limits))
	for i := range limits {
		wanted[i] = limits[i].point
	}
	covered := make([]bool, len(points))
	for i, j := range matchPoints(wanted, points) {
		if j < 0 {
			j = partlyNamed(wanted[i], points)
		}
		if j < 0 {
			f.addMissing(limits[i])
			continue
		}
		covered[j] = true
		if wanted[i].WorkloadID != points[j].WorkloadID {
			f.paired = append(f.paired, inexactPair{wanted[i].Workload, points[j].Workload})
		}
		f.holdPoint(limits[i].limits, points[j])
	}
	for j, p := range points {
		if !covered[j] {
			f.unlimited = append(f.unlimited, p)
		}
	}
}

// requireWorking fails a point that has no limits because it never worked.
func (f *findings) requireWorking(excused map[string]bool) {
	for _, p := range f.unlimited {
		if p.status() == schema.StatusFailed && !excused[p.WorkloadID] {
			f.failf("every request failed at %s", p.Label())
		}
	}
	f.requireSomeLoad(excused)
}

// requireSomeLoad fails a sweep that has no limits, and no load that holds its SLO.
func (f *findings) requireSomeLoad(excused map[string]bool) {
	for _, p := range f.unlimited {
		if p.holdsNoLoad() && !excused[p.WorkloadID] {
			f.failf("%s at %s", noLoadHolds, p.Label())
		}
	}
}

// matchPoints returns, for each wanted point, the place of its partner, or -1.
func matchPoints(wanted, points []point) []int {
	if !slices.EqualFunc(wanted, points, func(a, b point) bool { return a.WorkloadID == b.WorkloadID }) {
		return matchOlder(wanted, points, pairing{}.match(wanted, points))
	}
	partners := make([]int, len(wanted))
	for i := range partners {
		partners[i] = i
	}
	return partners
}

// matchOlder finds the partners of workloads that perfdb 0.1.0 imported from
// inference-perf, without the options that it did not yet read.
func matchOlder(wanted, points []point, partners []int) []int {
	older := slices.Clone(points)
	for j, p := range older {
		if p.rows[0].Source == "inference-perf" && len(p.Options) > 0 {
			older[j].Options = maps.Clone(p.Options)
			for _, unread := range []string{"input_distribution", "output_distribution", "extra_body"} {
				delete(older[j].Options, unread)
			}
			older[j].Identify()
		}
	}
	for i := range partners {
		if partners[i] >= 0 {
			continue
		}
		j := slices.IndexFunc(older, func(p point) bool { return p.WorkloadID == wanted[i].WorkloadID })
		if j >= 0 && !slices.Contains(partners, j) {
			partners[i] = j
		}
	}
	return partners
}

// partlyNamed finds the point of a limit that leaves parts of its workload out,
// as one added by hand does, although other limits have taken that point.
func partlyNamed(wanted point, points []point) int {
	j := pairing{}.match([]point{wanted}, points)[0]
	if j < 0 {
		return -1
	}
	mismatches := pairing{}.mismatches(&wanted.Workload, &points[j].Workload)
	if slices.ContainsFunc(mismatches, func(m mismatch) bool { return m.a != "" }) {
		return -1
	}
	return j
}

func (f *findings) addMissing(wanted pointLimits) {
	f.missing = append(f.missing, wanted.point)
	for i, limit := range wanted.limits {
		f.rows = append(f.rows, CheckRow{
			Workload: limit.Workload, Metric: limit.Metric, Bound: limit.Bound,
			Reason: "the run lacks this point", limit: &wanted.limits[i],
		})
	}
}

func (f *findings) holdPoint(limits []Limit, p point) {
	var before stats.Tally
	var usual map[string]stats.Tally
	for i := range limits {
		limit := &limits[i]
		m, err := limit.limited()
		if err != nil {
			f.failf("%v", err)
			continue
		}
		row := holdValue(p, m, limit.Bound)
		row.Provisional, row.CatchesPct, row.limit = limit.Provisional, limit.CatchesPct, limit
		if row.Passed && limit.Center > 0 && *row.Value <= 0 {
			row.Passed, row.Reason = false, "zero is no measurement"
		}
		if !row.Passed || !f.failuresOnly {
			f.rows = append(f.rows, row)
		}
		if limit.Requests > before.Total {
			before = stats.Tally{Failed: limit.FailedRequests, Total: limit.Requests}
			usual = limit.Shortfalls
		}
	}
	if before.Total > 0 || len(limits) > 0 && limits[0].N > 0 {
		f.holdFailures(p, before)
	}
	for _, s := range otherShortfalls {
		f.holdShortfall(s, p, usual[s.metric])
	}
}

func holdValue(p point, m *measure, bound Bound) CheckRow {
	row := CheckRow{Workload: p.Workload, Metric: m.Name, Bound: bound, Value: p.center(m)}
	notOK := slices.IndexFunc(p.rows, func(r *schema.Result) bool { return r.Status != schema.StatusOK })
	switch {
	case notOK >= 0 && p.status() == schema.StatusOK:
		row.Reason = "a repeat " + outcomeOf(p.rows[notOK].Status)
	case notOK >= 0:
		row.Reason = "the point " + outcomeOf(p.rows[notOK].Status)
	case p.holdsNoLoad():
		row.Reason = noLoadHolds
	case row.Value == nil:
		row.Reason = "the run lacks this metric"
	default:
		room := bound.room(*row.Value)
		row.Passed = room >= 0
		if bound.Value() > 0 {
			row.HeadroomPct = new(100 * room / bound.Value())
		}
	}
	return row
}

// outcomeOf makes a verb of a status.
func outcomeOf(status string) string {
	switch status {
	case schema.StatusFailed:
		return "failed"
	case schema.StatusOverCapacity:
		return "was over capacity"
	}
	return "was " + status
}

// holdRule skips a prefill or decode point without the metric, as long as
// another point has it. It returns the points that it skipped.
func (f *findings) holdRule(rule schema.Rule, points []point) (skipped []point) {
	m := measureOf(rule.Metric)
	measured := slices.ContainsFunc(points, func(p point) bool { return len(p.launches(m)) > 0 })
	for _, p := range points {
		row := holdValue(p, &m, BoundOf(rule))
		if measured && row.Value == nil && p.status() == schema.StatusOK && p.Phase != schema.PhaseServe {
			skipped = append(skipped, p)
			continue
		}
		f.rows = append(f.rows, row)
	}
	return skipped
}
