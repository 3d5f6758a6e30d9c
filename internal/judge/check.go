package judge

import (
	"cmp"
	"math"
	"slices"
	"time"

	setups "perfdb/internal/setup"
	"perfdb/schema"
)

// A Check is a gate's verdict on one run, or the worst of its verdicts on several.
type Check struct {
	Passed       bool       `json:"passed"`                 // whether the gate passed
	RunID        string     `json:"run_id"`                 // the run that was checked
	Name         string     `json:"name"`                   // its name
	StartedAt    *time.Time `json:"started_at"`             // when it began
	DateGuessed  bool       `json:"date_guessed,omitempty"` // that time is only a guess
	EngineCommit *string    `json:"engine_commit"`          // the commit that its server was built from
	Against      string     `json:"against,omitempty"`      // where the limits came from
	NoHistory    bool       `json:"no_history"`             // there is no history to check against yet
	Rows         []CheckRow `json:"rows"`                   // a row for each limit and rule at each point
	Problems     []string   `json:"problems"`               // what fails the gate whatever the rows say
	Throttling   *string    `json:"throttling"`             // what held a failing run's GPUs back
	Fidelity     *Fidelity  `json:"fidelity"`               // the verdict on the answers; nil where the run was not probed, and need not be
	Onset
	AcceptCommand string   `json:"accept_command,omitempty"` // the command that makes a failing run the new level
	NoiseRunIDs   []string `json:"noise_run_ids,omitempty"`  // the runs that the noise was measured on
	Runs          []*Check `json:"runs,omitempty"`           // each run's own check, where there are several
	Remarks

	AgainstFile bool          `json:"-"` // so AcceptCommand counts once the file is written again
	Acceptable  bool          `json:"-"` // false where a tag on the run would mend nothing
	Setup       schema.Setup  `json:"-"`
	Age         time.Duration `json:"-"` // unknown where StartedAt is nil
}

func (c *Check) remarkOnBaseline(b *Baseline) {
	c.Notes = append(c.Notes, b.Notes...)
	c.Warn(b.Ranked()...)
	c.NoiseRunIDs = b.NoiseRunIDs
	doubt := func(what, want, got string) {
		if want != "" && got == "" {
			c.Warnf(Serious, "the limits are for %s %s, and the run's is unknown", what, want)
		}
	}
	doubt("model", b.Setup.Model, c.Setup.Model)
	doubt("GPU", b.Setup.GPU, c.Setup.GPU)
	doubt("GPU count", lengthText(b.Setup.GPUCount), lengthText(c.Setup.GPUCount))
	isTold := len(c.Problems) > 0 || b.verdict != nil && len(c.Changes) > 0
	if b.Setup.ConfigID != "" && !setups.SameConfig(b.Setup, c.Setup) && !isTold {
		var changes []string
		for _, difference := range OnceEach(Differences(b.Setup, c.Setup)) {
			changes = append(changes, difference.String())
		}
		c.warnf("the run's setup differs from the one that the limits come from: %s",
			cmp.Or(some(changes), "only in how it is spelt"))
	}
	switch {
	case b.verdict != nil && b.verdict.accepted:
		c.Warnf(Serious, "run %s is tagged baseline=accept, so it sets the limits and meets them whatever it measured",
			c.RunID)
	case slices.Contains(b.RunIDs, c.RunID):
		c.Warnf(Serious, "run %s is one of those that the limits come from, so a pass says little", c.RunID)
	}
}

func (c *Check) remarkOnPoints(found *findings, points []point, doubts *digest) {
	for _, p := range found.paired {
		mismatches := pairing{}.mismatches(&p.wanted, &p.measured)
		for _, excuse := range pairingCaveats(mismatches, "the baseline", "the run") {
			doubts.rankf(Serious, Place{}, "checked although %s", excuse)
		}
	}
	if text, _ := describeMismatches(pairing{}.obstacles(found.missing, points)); text != "" {
		c.warnf("the missing point and the run's nearest differ in %s", text)
	}
	for _, missing := range found.missing {
		otherSLO := func(p point) bool { return p.SLO() != "" && p.SLO() != missing.SLO() }
		if missing.SLO() != "" && slices.ContainsFunc(points, otherSLO) {
			c.warnf("the limits are for another SLO than the run's; --slo '%s' holds it to theirs", missing.SLO())
		}
	}
	for _, p := range found.unlimited {
		doubts.rankf(Serious, Place{Point: p.Label()}, "%s has no limit for part of the run", c.Against)
	}
	for _, row := range c.Rows {
		if row.Passed && row.loss() > math.Log(10) {
			doubts.rankf(Serious, Place{Point: row.Metric + " at " + row.Label()},
				"a value is over ten times better than is typical; check that it was measured correctly")
		}
	}
	for _, p := range points {
		if tally := tallyOf(p.rows); tally.Failed > 0 {
			doubts.rankf(Serious, Place{Point: p.Label()},
				"%d of %d requests failed, and they count in no latency", tally.Failed, tally.Total)
		}
		p.addWarnings(doubts, Place{Point: p.Label()})
	}
	c.Warn(*doubts...)
}

// Members returns the check of each run.
func (c *Check) Members() []*Check {
	if len(c.Runs) == 0 {
		return []*Check{c}
	}
	return c.Runs
}

// Undecided reports whether only the lack of history keeps the run from passing.
func (c *Check) Undecided() bool { return c.NoHistory && len(c.Reasons()) == 0 }

// Reasons says what fails the gate.
func (c *Check) Reasons() []string {
	var failed []string
	for _, row := range c.Rows {
		if !row.Passed {
			failed = appendNew(failed, row.Metric+" at "+row.Label())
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

// Together returns one verdict on several runs. It is headed by the worst, and has the rows of all.
func Together(checks []*Check) *Check {
	if len(checks) == 1 {
		return checks[0]
	}
	rank := func(c *Check) int {
		switch {
		case c.Passed:
			return 2
		case c.Undecided():
			return 1
		}
		return 0
	}
	checks = slices.Clone(checks)
	slices.SortStableFunc(checks, func(a, b *Check) int { return cmp.Compare(rank(a), rank(b)) })
	all := *checks[0]
	all.Runs, all.Rows, all.Problems, all.Remarks = checks, []CheckRow{}, []string{}, noRemarks()
	var doubts []Doubt
	for _, c := range checks {
		all.NoHistory = all.NoHistory || c.NoHistory
		all.Rows = append(all.Rows, c.Rows...)
		for _, problem := range c.Problems {
			all.Problems = append(all.Problems, "run "+c.RunID+": "+problem)
		}
		for _, doubt := range c.Ranked() {
			doubts = append(doubts, doubt.Of("run "+c.RunID))
		}
	}
	all.Warn(doubts...)
	return &all
}
