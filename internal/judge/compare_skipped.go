package judge

import (
	"slices"

	"perfdb/internal/slo"
	"perfdb/schema"
)

// This file compares two replays of one trace, of which a context limit kept out different rows.
// They are different workloads, so without it a gate would pass over the lighter one.

// matchSkipping gives partners to the points that have none only because of such rows. It returns their places in as.
func matchSkipping(as, bs []point, partners []int) []int {
	var matched []int
	for i, a := range as {
		if partners[i] >= 0 || !isTrace(a.Workload) {
			continue
		}
		for j, b := range bs {
			differs := skippedOf(a.Workload) != skippedOf(b.Workload)
			if differs && sameReplay(a.Workload, b.Workload) && !slices.Contains(partners, j) {
				partners[i] = j
				matched = append(matched, i)
				break
			}
		}
	}
	return matched
}

// sameReplay reports whether two workloads ask for one trace at one load.
func sameReplay(a, b schema.Workload) bool {
	const rounding = 1e-4 // rates are stored with six digits
	sameLoad := orZero(a.Concurrency) == orZero(b.Concurrency) && !apart(slo.TraceSpeed(a), slo.TraceSpeed(b), rounding)
	return sameLoad && a.SLO() == b.SLO() && trafficOf(a).WorkloadID == trafficOf(b).WorkloadID
}

// skippedChange is the row of a comparison, where the sides sent different parts of one trace.
func skippedChange(p pair) (e Estimate, changed bool) {
	before := skippedOf(p.reference.Workload)
	after := skippedOf(p.candidate.Workload)
	sameTrace := p.reference.Options[slo.TraceHashOption] == p.candidate.Options[slo.TraceHashOption]
	if before == after || !sameTrace {
		return Estimate{}, false
	}
	e = Estimate{
		Metric: metricSkipped, Verdict: Worse,
		Reference: new(float64(before)), Candidate: new(float64(after)),
		NReference: p.reference.launchCount(), NCandidate: p.candidate.launchCount(),
		Reason: "it " + describeSkipped(before, after),
	}
	if after < before {
		e.Verdict = Better
	}
	return e, true
}
