package judge

import (
	"math"
	"slices"
	"strings"

	"perfdb/schema"
)

// An Onset says where a failure began.
type Onset struct {
	LastGoodRunID *string      `json:"last_good_run_id"` // the last run that passed
	FirstBadRunID *string      `json:"first_bad_run_id"` // the first run that failed in this way
	CommitRange   *string      `json:"commit_range"`     // the commits between the two, as git log takes them
	Changes       []Difference `json:"changes"`          // what differs between the last good run and the failing one
	// BisectCommand is the command that looks for the commit, once its repository and --start are filled in.
	BisectCommand string `json:"bisect_command,omitempty"`

	FirstBad *schema.Result `json:"-"`
	BadRuns  int            `json:"-"` // that have failed since the last good one
	// BeforeFirstBad counts those of them that failed in another way before FirstBad.
	BeforeFirstBad int `json:"-"`
}

// Onset traces the failure of the step at a place. It is empty for a step that passed.
func (t *Trail) Onset(place int) Onset {
	step := &t.Steps[place]
	if !step.State.Fails() {
		return Onset{}
	}
	first, bad, fromFirst := step, 1, 1
	for i := place - 1; i > step.lastGood; i-- {
		earlier := &t.Steps[i]
		if earlier.Excluded || !earlier.State.Fails() {
			continue
		}
		bad++
		if step.failsLike(earlier) {
			first, fromFirst = earlier, bad
		}
	}
	var lastGood *schema.Result
	if step.lastGood >= 0 {
		lastGood = &t.Steps[step.lastGood].Rows[0]
	}
	onset := newOnset(lastGood, &first.Rows[0], &step.Rows[0])
	onset.BadRuns = bad
	onset.BeforeFirstBad = bad - fromFirst
	return onset
}

// failsLike keeps a crash, an experiment or a false alarm from passing for the
// start of a regression, which would leave the culprit out of the range.
func (s *Step) failsLike(earlier *Step) bool {
	worst := s.Worst()
	// A run that is slow and broken besides is traced by its speed, as its bisection is.
	if s.brokenAnswers || worst == nil || worst.Reason != "" {
		return earlier.State == StateBroken && earlier.brokenAnswers == s.brokenAnswers
	}
	if earlier.Rows[0].ConfigID != s.Rows[0].ConfigID {
		return false
	}
	return slices.ContainsFunc(earlier.Failures, func(row CheckRow) bool {
		return row.Reason == "" && row.Metric == worst.Metric && row.WorkloadID == worst.WorkloadID &&
			row.loss() >= worst.loss()/2
	})
}

// Worst returns the failure that says most of a step, or nil where no limit failed.
// A value comes before what is missing, and a throughput before the latencies that follow from it.
func (s *Step) Worst() *CheckRow {
	rank := func(row *CheckRow) (int, float64) {
		switch {
		case row.Reason != "":
			return 0, 0
		case row.Max != nil:
			return 1, row.loss()
		}
		return 2, row.loss()
	}
	var worst *CheckRow
	bestKind, bestLoss := -1, 0.0
	for i := range s.Failures {
		kind, loss := rank(&s.Failures[i])
		if kind > bestKind || kind == bestKind && loss > bestLoss {
			worst, bestKind, bestLoss = &s.Failures[i], kind, loss
		}
	}
	return worst
}

// loss is the distance of a value from its level, or else from its bound, as a logarithm.
func (r *CheckRow) loss() float64 {
	change := r.ChangePct()
	if change == nil && !r.Passed && r.HeadroomPct != nil {
		return math.Abs(math.Log(*r.Value / r.Bound.Value()))
	}
	if change == nil {
		return 0
	}
	return math.Abs(math.Log1p(*change / 100))
}

// newOnset takes a lastGood that may be nil.
func newOnset(lastGood, firstBad, failing *schema.Result) Onset {
	onset := Onset{FirstBadRunID: new(firstBad.RunID), FirstBad: firstBad, BadRuns: 1}
	if lastGood == nil {
		return onset
	}
	onset.LastGoodRunID = new(lastGood.RunID)
	from, to := lastGood.EngineCommit, firstBad.EngineCommit
	if from != "" && to != "" && !schema.SameCommit(from, to) {
		onset.CommitRange = new(from + ".." + to)
	}
	onset.Changes = slices.DeleteFunc(Differences(lastGood.Setup, failing.Setup), func(d Difference) bool {
		// A column that a crashed server could not fill has not changed.
		return d.Values[1] == nil && !strings.Contains(d.Key, ".")
	})
	return onset
}
