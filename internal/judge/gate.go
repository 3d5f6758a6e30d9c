package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	setups "perfdb/internal/setup"
	"perfdb/internal/text/gpu"
	"perfdb/schema"
)

// A Gate is everything that a run must meet.
type Gate struct {
	Against  string        // where Baseline came from, for the reader
	Baseline *Baseline     // may be nil
	Rules    []schema.Rule // hold at every point
	// Metrics and SLO are those that the limits were asked for with, and choose what is read of the run.
	Metrics   []schema.Metric
	SLO       []schema.Rule
	MaxAge    time.Duration // 0 allows any age
	MustCatch float64       // if above zero, the drop in throughput that the limits must find: 0.1 is 10%
	MaxShift  ShiftLimit
	Probes    *Probes // the token rows of the run and of the baseline's anchor
	Now       time.Time
	// Problems that the caller has found already; any of them fails the gate.
	Problems []string
	// NoHistory means that a baseline was asked for and there is none yet, so the gate cannot pass.
	NoHistory bool
}

// Check holds the newest run of a selection, which must not be empty, against
// the gate. A gate that finds nothing to check fails.
func (g Gate) Check(selection schema.Selection) *Check {
	runs := sortedRuns(selection)
	checked := runs[len(runs)-1]
	if b := g.Baseline; b != nil && b.verdict != nil {
		checked = setups.Restate(checked, b.verdict.setup)
	} else if b != nil {
		g.Baseline = b.recountedBy(checked[0].Setup)
	}
	head, points := &checked[0], g.pointsOf(checked)
	c := &Check{
		RunID: head.RunID, Name: head.Name, StartedAt: startOf(head), Age: g.Now.Sub(head.StartedAt),
		EngineCommit: nullable([]string{head.EngineCommit})[0], Setup: head.Setup,
		Against: g.Against, NoHistory: g.NoHistory, DateGuessed: head.DateIsGuessed(), Remarks: noRemarks(),
	}
	var doubts digest
	found := g.hold(checked, points, &doubts)
	c.Acceptable = slices.ContainsFunc(points, canBeLevel) && ProbedRunOf(checked).Fault() == ""
	if g.limitsAnotherPath(checked, &found) {
		c.Acceptable = false
		found.failf("%s has limits at single loads, as an earlier perfdb wrote them for a search, and this search "+
			"tried others; write it again, to limit the throughput within the SLO: perfdb baseline %s --out %[1]s",
			g.Against, g.Baseline.Ref)
	}
	if !found.passes() {
		c.Onset = g.onset(runs)
		c.Throttling = throttlingOf(points, g.Baseline.clocks())
		step := found.step(checked)
		c.BisectCommand = bisectCommand(c.Onset, &step)
	}
	if !found.passes() && c.Acceptable {
		c.AcceptCommand = g.acceptCommand(checked)
	}
	g.checkAnswers(c, checked, &found)
	g.checkAge(head, &found, &c.Remarks)
	if g.MustCatch > 0 && !g.NoHistory {
		found.requireSharp(points, answersOf(checked, g.SLO), g.MustCatch)
	}
	if len(found.rows) == 0 && len(found.problems) == 0 && !g.NoHistory {
		found.failf("there are no limits, so nothing was checked")
	}
	c.Rows = append([]CheckRow{}, found.rows...)
	for i := range c.Rows {
		c.Rows[i].RunID = c.RunID
	}
	c.Problems = append([]string{}, found.problems...)
	c.Passed = found.passes() && !g.NoHistory
	if g.Baseline != nil {
		c.remarkOnBaseline(g.Baseline)
	}
	c.remarkOnPoints(&found, points, &doubts)
	return c
}

// hold finds what is wrong with a run's measurements, whenever they were made.
func (g Gate) hold(r run, points []point, doubts *digest) findings {
	found := findings{problems: slices.Clone(g.Problems)}
	found.requireFinished(r)
	found.holdAnswers(r, g.anchor())
	switch b := g.Baseline; {
	case g.NoHistory:
		found.holdTo(nil, points)
		found.requireWorking(nil)
		found.unlimited = nil
	case b == nil:
	case b.verdict == nil:
		found.problems = append(found.problems, otherHardware(&b.Setup, &r[0].Setup)...)
		found.holdTo(byPoint(b.Limits), points)
		found.requireSomeLoad(nil)
	default:
		found.holdTo(byPoint(b.Limits), points)
		found.requireWorking(b.verdict.excused)
		if b.verdict.accepted { // with its failed repeats, if it has any
			found.rows = slices.DeleteFunc(found.rows, func(row CheckRow) bool { return !row.Passed })
		}
	}
	for _, rule := range g.Rules {
		ruled := g.pointsOfRule(r, rule)
		if len(ruled) == 0 && rule.Metric.WithinSLO() {
			found.failf("%s needs an SLO, and the run has none; %s", rule, giveAnSLO)
		}
		for _, p := range found.holdRule(rule, ruled) {
			doubts.rankf(Serious, Place{Point: p.Label()}, "%s is not checked where the phase has no such metric", rule)
		}
	}
	if g.Baseline == nil && len(g.Rules) > 0 {
		for _, p := range points {
			found.requireServed(p)
		}
	}
	return found
}

// onset traces the failure of the last of runs: by the walk of its series where
// that gave the limits, and else by holding the runs before it to the same gate.
func (g Gate) onset(runs []run) Onset {
	b := g.Baseline
	if b != nil && b.verdict != nil && b.verdict.onset.FirstBadRunID != nil {
		return b.verdict.onset
	}
	series := seriesOfLast(runs)
	trail := Trail{}
	for _, r := range slices.Backward(series) {
		found := g.hold(r, g.pointsOf(r), &digest{})
		step := found.step(r)
		step.Excluded = r.steering() == tagExclude && len(trail.Steps) > 0
		trail.Steps = append(trail.Steps, step)
		if step.State == StateOK && !step.Excluded {
			break
		}
	}
	slices.Reverse(trail.Steps)
	last := len(trail.Steps) - 1
	if trail.Steps[0].State == StateOK && !trail.Steps[0].Excluded {
		trail.Steps[last].lastGood = 0
	} else if good := b.lastGoodBefore(series[len(series)-1]); good != nil && last == 0 {
		return newOnset(good, &trail.Steps[0].Rows[0], &trail.Steps[0].Rows[0])
	}
	return trail.Onset(last)
}

// lastGoodBefore returns what a baseline, which may be nil, tells of its newest run.
func (b *Baseline) lastGoodBefore(failing run) *schema.Result {
	if b == nil || len(b.RunIDs) == 0 {
		return nil
	}
	good := &schema.Result{Setup: b.Setup}
	good.RunID = cmp.Or(b.LastRunID, b.RunIDs[len(b.RunIDs)-1])
	if good.RunID == failing.id() {
		return nil
	}
	return good
}

// acceptCommand is "" where a tag would change nothing.
func (g Gate) acceptCommand(failing run) string {
	b := g.Baseline
	if b == nil || b.verdict == nil || !b.verdict.member || b.verdict.onset.FirstBadRunID == nil {
		return ""
	}
	return AcceptCommand(failing)
}

// AcceptCommand returns the command that makes a run the level of its series, or "" for a run that cannot be one.
func AcceptCommand(rows []schema.Result) string {
	if interrupted(rows) || !anyPointWorked(rows) || ProbedRunOf(rows).Fault() != "" {
		return ""
	}
	return "perfdb tag " + rows[0].RunID + " " + baselineTag + "=" + tagAccept
}

func (g Gate) checkAge(head *schema.Result, found *findings, remarks *Remarks) {
	age := g.Now.Sub(head.StartedAt)
	switch {
	case Misdated(head, g.Now) && g.MaxAge == 0:
		remarks.Warnf(Serious, "%s", misdatedText(head))
	case g.MaxAge == 0:
	case Misdated(head, g.Now):
		found.failf("%s, so --max-age cannot be met", misdatedText(head))
	case head.StartedAt.IsZero():
		found.failf("the run has no start time, so --max-age cannot be met")
	case age > g.MaxAge:
		found.failf("the run started %s ago, and --max-age allows %s; measure again", age.Round(time.Second), g.MaxAge)
	}
}

// otherHardware lists why limits for one setup say nothing of another.
func otherHardware(want, got *schema.Setup) []string {
	var problems []string
	must := func(what, want, got string, same func(a, b string) bool) {
		if !agree(want, got, same) {
			problems = append(problems, fmt.Sprintf("the limits are for %s %s, and the run has %s", what, want, got))
		}
	}
	must("model", want.Model, got.Model, SameModel)
	must("GPU", want.GPU, got.GPU, gpu.Same)
	must("GPU count", lengthText(want.GPUCount), lengthText(got.GPUCount), strings.EqualFold)
	return problems
}
