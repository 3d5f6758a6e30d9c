package judge

import (
	"fmt"
	"slices"

	"perfdb/internal/slo"
	"perfdb/schema"
)

// This file turns a sweep over load into one row, at a workload of schema.Workload.Within.
// The rest of the package then pairs, limits and follows that row like any other.

// An answer is what one repeat of a run delivers within an SLO. Where no load holds, its throughput is zero.
type answer struct {
	schema.Result
	slo.Answer
}

// answersOf returns an answer for each sweep of a run. It takes the run's own SLO where rules is nil.
func answersOf(r run, rules []schema.Rule) []answer {
	own := slo.Of(&r[0])
	if rules == nil {
		rules = own
	}
	if rules == nil {
		return nil
	}
	text := slo.Text(rules)
	searched := slo.IsSearch(&r[0]) && text == slo.Text(own)
	var answers []answer
	for _, sweep := range slo.Sweeps(r) {
		if sweep[0].Phase == schema.PhasePrefill {
			continue
		}
		a := answer{Answer: sweep.Answer(rules)}
		if searched {
			a.Answer = sweep.Searched(rules)
		}
		a.fill(sweep, rules, searched)
		a.Workload = sweep[0].Within(text)
		answers = append(answers, a)
	}
	return answers
}

func (a *answer) fill(sweep slo.Sweep, rules []schema.Rule, searched bool) {
	first := sweep[0]
	a.Result = schema.Result{Run: first.Run, Setup: first.Setup, Position: first.Position}
	a.Status = schema.StatusOK
	worked := func(row *schema.Result) bool { return row.Status == schema.StatusOK }
	unreached := func(row *schema.Result) bool { return row.Status == schema.StatusFailed && row.Failed == nil }
	switch {
	case !slices.ContainsFunc(sweep, worked):
		a.Status = first.Status
	case searched && slices.ContainsFunc(sweep, unreached): // its server died
		a.Status = schema.StatusFailed
	case searched && first.RunStatus == schema.RunInterrupted && (a.Best == nil || a.Best.SearchStep != schema.StepConfirm):
		a.Status = schema.StatusInterrupted
	case a.Best != nil:
		a.Result = *a.Best
		a.RequestPerS = slo.RequestRate(a.Best)
		a.Warnings = slices.Concat(a.doubts(sweep, rules, searched), a.Best.Warnings)
	case slo.Judge(a.Broken, rules).State == slo.Unknown:
		a.Warnings = []string{a.whyUnknown(rules)}
	default:
		a.OutputTokS = new(0.0)
		a.RequestPerS = new(0.0)
		a.Warnings = []string{noLoadHolds + ", down to " + loadLabel(a.Broken)}
	}
}

const noLoadHolds = "no load holds the SLO"

func (a *answer) whyUnknown(rules []schema.Rule) string {
	return fmt.Sprintf("%s was not measured, so it is unknown whether the SLO holds",
		slo.Judge(a.Broken, rules).Rule.Metric.Name)
}

// coarseRatio is the gap between the load that held and the one that broke from which an answer is called coarse.
const coarseRatio = 1.15

// doubts says how far the true answer may be from the load that held.
func (a *answer) doubts(sweep slo.Sweep, rules []schema.Rule, searched bool) []string {
	var doubts []string
	switch {
	case a.Broken == nil:
		doubts = append(doubts, "the SLO holds at the highest load tried, so the throughput within it is only a lower bound")
	case slo.Judge(a.Broken, rules).State == slo.Unknown:
		doubts = append(doubts, "the throughput within the SLO is only a lower bound: at a higher load, "+a.whyUnknown(rules))
	case a.isCoarse() && a.Best.SearchStep != schema.StepConfirm || a.isCoarse() && !searched:
		doubts = append(doubts, fmt.Sprintf("the sweep is coarse: the SLO holds at %s and breaks at %s, "+
			"and no load between was tried; --find-max closes in", loadLabel(a.Best), loadLabel(a.Broken)))
	}
	if a.Uneven {
		doubts = append(doubts, "some load holds the SLO although a lower one breaks it, so the points are noisy or one was cold")
	}
	if slo.IsSearch(sweep[0]) && a.Best.SearchStep != schema.StepConfirm {
		doubts = append(doubts, "no longer point confirmed the load that holds the SLO, so it may be too high")
	}
	return doubts
}

func (a *answer) isCoarse() bool {
	held, broken := slo.Load(&a.Best.Workload), slo.Load(&a.Broken.Workload)
	return broken > coarseRatio*held && (a.Best.Rate != nil || broken > held+1)
}

func loadLabel(row *schema.Result) string {
	if label := row.LoadLabel(); label != "" {
		return label
	}
	return "no limit on the load"
}
