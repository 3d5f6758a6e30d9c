package view

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"perfdb/internal/slo"
	"perfdb/schema"
)

// Results shows a run's points, as a matrix where it has a grid of decode cells.
func Results(rows []schema.Result, medium Medium) Blocks {
	grids := Grids(Filter(rows, func(row schema.Result) bool { return row.Phase != schema.PhaseServe }))
	if !slices.ContainsFunc(grids, func(g Grid) bool { return len(g.Contexts) > 1 && len(g.Concurrencies) > 1 }) {
		return Points(rows)
	}
	out := Matrix(grids, outputThroughput, medium)
	out.energy(Filter(rows, func(row schema.Result) bool { return row.Phase != schema.PhaseServe }))
	if served := Filter(rows, func(row schema.Result) bool { return row.Phase == schema.PhaseServe }); len(served) > 0 {
		out.Gap()
		out.Add(Points(served)...)
	}
	return out
}

// Kept says what a run that was cut short has stored.
func Kept(rows []schema.Result) string {
	finished := Filter(rows, func(row schema.Result) bool { return row.Status != schema.StatusInterrupted })
	text := Count(len(finished), "finished point")
	if len(finished) < len(rows) {
		text += " and the finished requests of the interrupted one"
	}
	return text
}

// BrokenSLO has a line for each point that breaks a rule of its SLO.
func BrokenSLO(rows []schema.Result, rules []schema.Rule) Blocks {
	var out Blocks
	repeated := slices.ContainsFunc(rows, func(row schema.Result) bool { return row.Repeat > 0 })
	for _, row := range rows {
		breaches := breachesOf(&row, rules)
		if len(breaches) == 0 {
			continue
		}
		about := row.Label()
		if repeated {
			about += fmt.Sprintf(", repeat %d", row.Repeat)
		}
		out.Line(Bad, about+" breaks the SLO: "+strings.Join(breaches, "; "))
	}
	return out
}

// breachesOf says which rules a measured point breaks, and by how much.
func breachesOf(row *schema.Result, rules []schema.Rule) (breaches []string) {
	if row.Status != schema.StatusOK || len(rules) == 0 {
		return nil
	}
	for _, rule := range rules {
		value, known := rule.Metric.Of(row)
		switch {
		case !known && row.Phase == schema.PhaseServe: // another phase may have no such metric
			breaches = append(breaches, rule.Metric.Name+" was not measured")
		case known && !rule.Holds(value):
			breaches = append(breaches, describeBreach(rule, value))
		}
	}
	if verdict := slo.Judge(row, rules); len(breaches) == 0 && verdict.State != slo.Holds && verdict.State != slo.Unknown {
		breaches = append(breaches, whyBroken(row, verdict))
	}
	return breaches
}

// whyBroken is for a point that meets every rule, and does not hold all the same.
func whyBroken(row *schema.Result, verdict slo.Verdict) string {
	switch {
	case verdict.State == slo.Failures:
		return Count(*row.Failed, "request") + " failed"
	case verdict.State == slo.FullContext:
		return "a full context ended most conversations early"
	case verdict.State == slo.TooShort:
		return "the point is too short, beside its replies, to show that the server keeps up"
	case row.QueueGrowth != nil && *row.QueueGrowth > 0:
		return "the server falls behind, and the wait grows by " + Number(1000**row.QueueGrowth) + " ms each second"
	}
	return "the server falls behind the offered rate"
}

// AgainstSLO gives a measured point's values in the metrics of its run's SLO, and
// whether it holds. It is "" where the run has no SLO.
func AgainstSLO(row *schema.Result) string {
	rules := slo.Of(row)
	if len(rules) == 0 || row.Status != schema.StatusOK || row.Phase == schema.PhasePrefill {
		return ""
	}
	var figures []string
	for _, rule := range rules {
		figure := rule.Metric.Label + " " + Unknown
		if value, known := rule.Metric.Of(row); known {
			figure = rule.Metric.Label + " " + Number(value) + " " + rule.Metric.Unit
		}
		figures = append(figures, figure)
	}
	return strings.Join(slices.Compact(figures), ", ") + ": " + sloVerdicts[slo.Judge(row, rules).State]
}

var sloVerdicts = map[slo.State]string{
	slo.Holds: "holds", slo.BreaksRule: "breaks", slo.Failures: "breaks, as requests failed",
	slo.FellBehind: "breaks, as the queue grows", slo.TooShort: "too short to tell", slo.Unknown: "unknown",
	slo.FullContext: "breaks, as the context is full",
}

func describeBreach(rule schema.Rule, value float64) string {
	side := "under"
	if rule.AtMost {
		side = "over"
	}
	miss := math.Abs(value - rule.Bound)
	text := fmt.Sprintf("%s is %s, which is %s %s its limit of %s",
		rule.Metric.Name, Number(value), Number(miss), side, Number(rule.Bound))
	if miss < rule.Bound {
		text += fmt.Sprintf(" (%.1f%%)", 100*miss/rule.Bound)
	}
	return text
}

// An Answer is the outcome of one search of --find-max.
type Answer struct {
	Workload schema.Workload // without the load that was searched
	Repeat   int
	Best     *schema.Result // the highest load that held the SLO; nil if none did
	Broken   *schema.Result // the lowest load that broke it; nil if none did
}

// Answers has a sentence for each search.
func Answers(answers []Answer) Blocks {
	var out Blocks
	repeated := slices.ContainsFunc(answers, func(answer Answer) bool { return answer.Repeat > 0 })
	for _, answer := range answers {
		about := answer.Workload.Label()
		if repeated {
			about += fmt.Sprintf(", repeat %d", answer.Repeat)
		}
		switch best := answer.Best; {
		case best == nil:
			out.Line(Bad, fmt.Sprintf("%s: no load holds the SLO, down to %s", about, loadOf(answer.Broken)))
		case answer.Broken == nil && isAgentsPace(best.Workload):
			out.Line(Doubtful, fmt.Sprintf("%s: the SLO still holds at %s; agents wait for their replies, "+
				"so give --concurrency to search how many can work at once", about, loadOf(best)))
		case answer.Broken == nil:
			out.Line(Doubtful, fmt.Sprintf("%s: the SLO still holds at %s, the most that could be offered",
				about, loadOf(best)))
		default:
			out.Line(Bold, fmt.Sprintf("%s: the SLO holds up to %s, with %s output tok/s, and breaks at %s",
				about, loadOf(best), Optional(best.OutputTokS), loadOf(answer.Broken)))
		}
	}
	return out
}

// isAgentsPace reports whether a workload's rate is only that of a recording, times a speed.
func isAgentsPace(w schema.Workload) bool {
	return w.Rate != nil && w.Options["arrival"] == slo.AfterReplies
}

// AgentsSpeed stands in for a rate that agents never keep to. It is "" for any other load.
func AgentsSpeed(w schema.Workload) string {
	speed := slo.TraceSpeed(w)
	if speed == 0 || !isAgentsPace(w) {
		return ""
	}
	return Number(speed) + "× speed"
}

func loadOf(row *schema.Result) string {
	if speed := AgentsSpeed(row.Workload); speed != "" {
		return fmt.Sprintf("%s (%s req/s achieved)", speed, Optional(row.RequestPerS))
	}
	if row.Rate != nil {
		return Number(*row.Rate) + " " + RateUnit(row.Workload)
	}
	return "concurrency " + OptionalInt(row.Concurrency)
}
