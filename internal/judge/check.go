package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"perfdb/internal/judge/stats"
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
	// NoHistory means that a baseline was asked for and there is none yet, so the gate cannot pass.
	NoHistory bool
}

// A Check is a gate's verdict on one run.
type Check struct {
	Passed       bool       `json:"passed"`
	RunID        string     `json:"run_id"`
	Name         string     `json:"name"`
	StartedAt    *time.Time `json:"started_at"`
	EngineCommit *string    `json:"engine_commit"`
	Against      string     `json:"against,omitempty"`
	NoHistory    bool       `json:"no_history"`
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
		Against: g.Against, NoHistory: g.NoHistory,
		Rows: []CheckRow{}, Problems: append([]string{}, g.Problems...), Remarks: noRemarks(),
	}
	c.checkRun(head, g)
	points := pointsOf(newest)
	var doubts digest
	if g.Baseline != nil {
		c.Notes, c.Warnings = append(c.Notes, g.Baseline.Notes...), append(c.Warnings, g.Baseline.Warnings...)
		c.checkSetup(g.Baseline)
		c.checkLimits(g.Baseline.Limits, points, &doubts)
	}
	for _, rule := range g.Rules {
		c.checkRule(rule, points, &doubts)
	}
	for _, p := range points {
		if g.Baseline == nil && len(g.Rules) > 0 { // a rule says nothing of the requests that failed
			c.checkFailures(p, stats.Tally{})
		}
		if tally := tallyOf(p.rows); tally.Failed > 0 {
			doubts.addf(p.Label(), "%d of %d requests failed, and they count in no latency", tally.Failed, tally.Total)
		}
		if g.NoHistory && p.status() == schema.StatusFailed {
			c.failf("every request failed at %s", p.Label())
		}
		p.addWarnings(&doubts, p.Label(), "")
	}
	c.Warnings = append(c.Warnings, doubts.lines()...)
	if len(c.Rows) == 0 && len(c.Problems) == 0 && !g.NoHistory {
		c.failf("there are no limits, so nothing was checked")
	}
	c.Passed = len(c.Reasons()) == 0 && !g.NoHistory
	return c
}

// Undecided reports whether only the lack of history keeps the run from passing.
func (c *Check) Undecided() bool { return c.NoHistory && len(c.Reasons()) == 0 }

// Reasons says what fails the gate.
func (c *Check) Reasons() []string {
	var failed []string
	for _, row := range c.Rows {
		if !row.Passed {
			failed = append(failed, row.Metric+" at "+row.Label())
		}
	}
	if len(failed) == 0 {
		return c.Problems
	}
	return append(slices.Clone(c.Problems), some(failed))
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
		c.warnf("run %s is one of those that the limits come from, so a pass says little", c.RunID)
	}
}
