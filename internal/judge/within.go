package judge

import (
	"fmt"
	"slices"

	"perfdb/internal/judge/stats"
	"perfdb/internal/slo"
	"perfdb/schema"
)

// This file turns a sweep over load into one row, at a workload of schema.Workload.Within.
// The rest of the package then pairs, limits and follows that row like any other.

// An answer is what one repeat of a run delivers within an SLO. Where no load holds, its throughput is zero.
type answer struct {
	schema.Result
	slo.Answer
	// gap is the share of the true throughput that may lie above the load that held: 1 for a lower bound.
	gap   float64
	sweep slo.Sweep
}

// answersOf returns an answer for each sweep of a run. It takes the run's own SLO where rules is empty.
func answersOf(r run, rules []schema.Rule) []answer {
	var answers []answer
	for _, found := range slo.Read(r, rules) {
		answers = append(answers, newAnswer(found))
	}
	return answers
}

func newAnswer(found slo.Finding) answer {
	first := found.Sweep[0]
	a := answer{Result: schema.Result{Run: first.Run, Setup: first.Setup, Position: first.Position}, Answer: found.Answer}
	a.Status = found.Status
	a.sweep = found.Sweep
	switch {
	case found.Status != schema.StatusOK:
		a.Answer = slo.Answer{}
	case found.Best != nil:
		a.Result = *found.Best
		a.gap = gapOf(found)
		a.fillRates()
		a.takeFailures(found.Sweep)
		a.Warnings = slices.Concat(doubtsOf(found), a.Warnings)
	case slo.Judge(found.Broken, found.Rules).State == slo.Unknown:
		a.Warnings = []string{whyUnknown(found)}
	default:
		a.OutputTokS = new(0.0)
		a.RequestPerS = new(0.0)
		a.Warnings = []string{noLoadHolds + ", down to " + loadLabel(found.Broken)}
		if found.Uneven {
			a.Warnings = []string{noLoadHolds + ": a higher load does, but several lower ones break it"}
		}
	}
	a.Workload = first.Within(slo.Text(found.Rules))
	return a
}

// fillRates works out from the lengths what an imported row does not state.
func (a *answer) fillRates() {
	a.RequestPerS = slo.RequestRate(&a.Result)
	if a.TotalTokS != nil || a.OutputTokS == nil {
		return
	}
	switch {
	case a.InputTokS != nil:
		a.TotalTokS = new(*a.OutputTokS + *a.InputTokS)
	case a.RequestPerS != nil && a.InputTokens != nil:
		a.TotalTokS = new(*a.OutputTokS + *a.RequestPerS*float64(*a.InputTokens))
	}
}

// takeFailures gives the answer the counts of the worst point below it, so that a gate sees those requests too.
func (a *answer) takeFailures(sweep slo.Sweep) {
	var worst stats.Tally
	for _, row := range sweep {
		tally := tallyOf([]*schema.Result{row})
		if row.Status == schema.StatusFailed && tally.Failed == 0 {
			tally = stats.Tally{Failed: 1, Total: 1}
		}
		isBelow := slo.Load(&row.Workload) < slo.Load(&a.Best.Workload)
		if isBelow && tally.Failed > 0 && (worst.Failed == 0 || tally.Rate() > worst.Rate()) {
			worst = tally
			a.Failed, a.Completed = new(tally.Failed), new(tally.Total-tally.Failed)
		}
	}
}

func (a answer) isLowerBound() bool { return a.Best != nil && a.Broken == nil }

// isUnknown reports whether the sweep lacks a metric of the SLO. Its one warning says which.
func (a answer) isUnknown() bool { return a.Best == nil && a.OutputTokS == nil && len(a.Warnings) > 0 }

const noLoadHolds = "no load holds the SLO"

func whyUnknown(found slo.Finding) string {
	return fmt.Sprintf("%s was not measured, so it is unknown whether the SLO holds",
		slo.Judge(found.Broken, found.Rules).Rule.Metric.Name)
}

// doubtsOf says how far the true answer may be from the load that held.
func doubtsOf(found slo.Finding) []string {
	const lowerBound = "the throughput within the SLO is only a lower bound: "
	var doubts []string
	switch {
	case found.Broken == nil:
		doubts = append(doubts, lowerBound+"the highest load that was tried holds")
	case slo.Judge(found.Broken, found.Rules).State == slo.Unknown:
		doubts = append(doubts, lowerBound+"at a higher load, "+whyUnknown(found))
	case gapOf(found) > coarseGap:
		doubts = append(doubts, fmt.Sprintf("the sweep is coarse: the SLO holds at %s and breaks at %s, "+
			"and no load between was tried; --find-max closes in", loadLabel(found.Best), loadLabel(found.Broken)))
	}
	if found.Uneven {
		doubts = append(doubts, "some load holds the SLO although a lower one breaks it, "+
			"so the points are noisy or one was cold")
	}
	if slo.IsSearch(found.Best) && !found.Confirmed() {
		doubts = append(doubts, "the load that holds the SLO was not confirmed by a longer measurement, so it may be too high")
	}
	return doubts
}

func loadLabel(row *schema.Result) string {
	if label := row.LoadLabel(); label != "" {
		return label
	}
	return "no limit on the load"
}
