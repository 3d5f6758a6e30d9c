package view

import (
	"fmt"
	"slices"

	"perfdb/schema"
)

// Results shows a run's points, as a matrix where it has a grid of decode cells.
func Results(rows []schema.Result, medium Medium) Blocks {
	grids := Grids(Filter(rows, func(row schema.Result) bool { return row.Phase != schema.PhaseServe }))
	if !slices.ContainsFunc(grids, func(g Grid) bool { return len(g.Contexts) > 1 && len(g.Concurrencies) > 1 }) {
		return Points(rows)
	}
	out := Matrix(grids, outputThroughput, medium)
	if served := Filter(rows, func(row schema.Result) bool { return row.Phase == schema.PhaseServe }); len(served) > 0 {
		out.Gap()
		out.Add(Points(served)...)
	}
	return out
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

func loadOf(row *schema.Result) string {
	if row.Rate != nil {
		return Number(*row.Rate) + " req/s"
	}
	return "concurrency " + OptionalInt(row.Concurrency)
}
