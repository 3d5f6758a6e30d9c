package judge

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"perfdb/internal/judge/fidelity"
	"perfdb/schema"
)

// This file finds broken answers. That takes only the columns of results, so it is cheap for a year of nights.

// AnswerColumns names the columns that sum up a launch's probe.
func AnswerColumns() []string { return jsonKeys(reflect.TypeFor[schema.Answers]()) }

// A ProbedRun is a run with what its launches answered to the fidelity probe.
type ProbedRun struct {
	RunID    string           `json:"run_id"`   // the run
	Launches []schema.Answers `json:"launches"` // what each launch answered; empty where the run was not probed
}

// ProbedRunOf takes the rows of one run.
func ProbedRunOf(rows []schema.Result) ProbedRun {
	probed := ProbedRun{RunID: rows[0].RunID}
	var last *schema.Result
	for i := range rows {
		row := &rows[i]
		if !fidelity.IsProbed(row.Answers) {
			continue
		}
		if last == nil || last.LaunchID != row.LaunchID || !reflect.DeepEqual(last.Answers, row.Answers) {
			probed.Launches = append(probed.Launches, row.Answers)
		}
		last = row
	}
	return probed
}

// IsProbed reports whether any launch answered the probe.
func (p ProbedRun) IsProbed() bool { return len(p.Launches) > 0 }

// Alone returns the side that the run is by itself, which is empty where it was not probed.
func (p ProbedRun) Alone() []ProbedRun {
	if !p.IsProbed() {
		return nil
	}
	return []ProbedRun{p}
}

// best returns the launch with the lowest loss, which is zero where there is none.
func (p ProbedRun) best() schema.Answers {
	var best schema.Answers
	for i, launch := range p.Launches {
		if i == 0 || launch.ProbeLoss != nil && (best.ProbeLoss == nil || *launch.ProbeLoss < *best.ProbeLoss) {
			best = launch
		}
	}
	return best
}

// Fault says why the run's answers are broken on its own evidence, or is "".
func (p ProbedRun) Fault() string { return p.firstFault(p.best()) }

// FaultAgainst is Fault, with what only a reference shows. The reference need not be probed.
func (p ProbedRun) FaultAgainst(reference ProbedRun) string {
	if fault := p.Fault(); fault != "" {
		return fault
	}
	return p.firstFault(reference.best())
}

func (p ProbedRun) firstFault(reference schema.Answers) string {
	for _, launch := range p.Launches {
		if fault := fidelity.Fault(reference, launch); fault != "" {
			return fault
		}
	}
	return ""
}

// IsSound reports whether the run was probed, and shows no fault of its own.
func (p ProbedRun) IsSound() bool { return p.IsProbed() && p.Fault() == "" }

// MayBeBroken reports whether a run lies so far from a reference that its token rows could
// show a fault which its columns do not. It spares the reading of all other runs' rows.
func (p ProbedRun) MayBeBroken(reference ProbedRun) bool {
	const loss, share = 0.1, 0.05
	want := reference.best()
	differ := func(a, b *float64, by float64) bool { return a != nil && b != nil && math.Abs(*a-*b) >= by }
	return slices.ContainsFunc(p.Launches, func(got schema.Answers) bool {
		return differ(want.ProbeLoss, got.ProbeLoss, loss) || differ(want.ProbeLongLoss, got.ProbeLongLoss, loss) ||
			differ(want.ProbeSelfAgreement, got.ProbeSelfAgreement, share)
	})
}

// lossRise is how far the loss of the run's worst launch lies above the reference's, or 0.
func (p ProbedRun) lossRise(reference ProbedRun) float64 {
	rise, want := 0.0, reference.best().ProbeLoss
	for _, launch := range p.Launches {
		if want != nil && launch.ProbeLoss != nil {
			rise = max(rise, *launch.ProbeLoss-*want)
		}
	}
	return rise
}

// lacks says what of a reference's probe some launch of the run cannot be held to, or is "".
func (p ProbedRun) lacks(reference ProbedRun) string {
	lack := ""
	for _, launch := range p.Launches {
		lack = cmp.Or(lack, lackOf(reference.best(), launch))
	}
	return lack
}

func lackOf(want, got schema.Answers) string {
	switch {
	case want.ProbeLoss == nil:
		return ""
	case got.ProbeLoss == nil:
		return "its server gave no log probabilities"
	case got.ProbeID != want.ProbeID:
		return "its probe_id is another, so the tokenizer or perfdb's texts have changed"
	case want.ProbeLongLoss != nil && got.ProbeLongLoss == nil:
		return "its server did not score the long text"
	}
	return ""
}

func isProbed(r run) bool {
	return slices.ContainsFunc(r, func(row schema.Result) bool { return fidelity.IsProbed(row.Answers) })
}

// brokenRuns takes runs of one model, oldest first, and says by id why some have broken
// answers. It holds each to the first that is sound, or to the newest accepted one.
func brokenRuns(runs []run) map[string]string {
	faults := map[string]string{}
	var reference ProbedRun
	for _, r := range runs {
		probed := ProbedRunOf(r)
		replaces := r.steering() == tagAccept || !reference.IsProbed() && r.steering() != tagExclude
		if replaces && probed.IsSound() {
			reference = probed
		}
		if fault := probed.FaultAgainst(reference); fault != "" {
			faults[r.id()] = fault
		}
	}
	return faults
}

// soundRuns leaves out of a series the runs with broken answers, whose speed is no level, unless it has no others.
func soundRuns(runs []run, gaps *digest) []run {
	faults := brokenRuns(runs)
	broken, others := partition(runs, func(r run) bool { return faults[r.id()] != "" })
	if len(broken) == 0 || len(others) == 0 {
		return runs
	}
	gaps.addf("", "left out %s with broken answers: %s", count(len(broken), "run"), some(idsOf(broken)))
	return others
}
