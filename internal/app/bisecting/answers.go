package bisecting

import (
	"slices"

	"perfdb/internal/app/study"
	"perfdb/internal/judge"
)

// soundAnswers returns those of the good end's first launch with no fault. They are not probed where there is none.
func (b *Bisection) soundAnswers(launches []study.Launch) judge.ProbedRun {
	for _, launch := range launches {
		if probed := probedOf(launch); b.placeOf(launch) == 0 && probed.IsSound() {
			return probed
		}
	}
	return judge.ProbedRun{}
}

func probedOf(launch study.Launch) judge.ProbedRun { return judge.ProbedRunOf(launch.Rows) }

// faultAt says why a commit's answers were broken in some launch, or returns "".
func (r *readings) faultAt(commit int) string {
	for i, launch := range slices.Backward(r.search.Launches) {
		if launch.Commit == commit && r.faults[i] != "" {
			return r.faults[i]
		}
	}
	return ""
}
