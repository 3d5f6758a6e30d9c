package judge

import (
	"slices"

	"perfdb/internal/slo"
)

// This file holds what a sweep cannot see: a fall that stays between the load that held and the next.

// coarseGap is that of a sweep whose next load is 15% higher.
const coarseGap = 1 - 1/1.15

// gapOf takes a finding in which a load held. A search has none, since its steps count as noise.
func gapOf(found slo.Finding) float64 {
	if found.Broken == nil || slo.Judge(found.Broken, found.Rules).State == slo.Unknown {
		return 1
	}
	held, broken := slo.Load(&found.Best.Workload), slo.Load(&found.Broken.Workload)
	isNext := found.Best.Rate == nil && broken == held+1
	if isNext || found.Searched && found.Confirmed() {
		return 0
	}
	return 1 - held/broken
}

// usualGap is the median gap of the answers at a workload, or 0 where there is none.
func usualGap(answers []answer, workloadID string) float64 {
	var gaps []float64
	for i := range answers {
		if answers[i].WorkloadID == workloadID && answers[i].Best != nil {
			gaps = append(gaps, answers[i].gap)
		}
	}
	if len(gaps) == 0 {
		return 0
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}

// acrossGap widens a drop, as a negative percentage, by what may have been lost unseen before it.
func acrossGap(dropPct, gap float64) float64 { return dropPct - gap*(100+dropPct) }

// sharpening says how to catch a smaller drop.
func sharpening(gap float64) string {
	switch {
	case gap == 1:
		return "the highest load of the sweep held, so sweep further, or use --find-max"
	case gap > 0:
		return "the sweep's loads are too far apart, so add some, or use --find-max"
	}
	return "measure more launches"
}

// countGaps widens what the limits within an SLO catch by the gaps of the runs that they rest on.
func (b *Baseline) countGaps(w *walker) {
	if !b.WithinSLO() {
		return
	}
	var answers []answer
	for _, step := range w.trail.Steps {
		if slices.Contains(b.RunIDs, step.Rows[0].RunID) {
			answers = append(answers, answersOf(step.Rows, w.scope.slo)...)
		}
	}
	for i := range b.Limits {
		limit := &b.Limits[i]
		gap := usualGap(answers, limit.WorkloadID)
		limit.GapPct = 100 * gap
		limit.CatchesPct = acrossGap(limit.CatchesPct, gap)
	}
}
