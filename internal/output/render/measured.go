package render

import (
	"fmt"
	"slices"

	"perfdb/runner"
	"perfdb/schema"
)

// Results writes a run's points, as a matrix where it has a grid of decode cells.
func (o *Output) Results(rows []schema.Result) {
	isServed := func(row schema.Result) bool { return row.Phase == schema.PhaseServe }
	cells := slices.DeleteFunc(slices.Clone(rows), isServed)
	grids := Grids(cells)
	if !slices.ContainsFunc(grids, func(g Grid) bool { return len(g.Contexts) > 1 && len(g.Concurrencies) > 1 }) {
		o.Points(rows)
		return
	}
	throughput, _ := schema.MetricNamed("output_tok_s") // it is in the catalogue
	o.Matrix(grids, throughput)
	if served := slices.DeleteFunc(slices.Clone(rows), func(row schema.Result) bool { return !isServed(row) }); len(served) > 0 {
		o.Gap()
		o.Points(served)
	}
}

// Answers writes a sentence for each search of --find-max.
func (o *Output) Answers(answers []runner.Answer) {
	repeated := slices.ContainsFunc(answers, func(answer runner.Answer) bool { return answer.Repeat > 0 })
	for _, answer := range answers {
		about := answer.Workload.Label()
		if repeated {
			about += fmt.Sprintf(", repeat %d", answer.Repeat)
		}
		switch best := answer.Best; {
		case best == nil:
			o.Line(Bad, fmt.Sprintf("%s: no load holds the SLO, down to %s", about, loadOf(answer.Broken)))
		case answer.Broken == nil:
			o.Line(Doubtful, fmt.Sprintf("%s: the SLO still holds at %s, the most that could be offered", about, loadOf(best)))
		default:
			o.Line(Bold, fmt.Sprintf("%s: the SLO holds up to %s, with %s output tok/s, and breaks at %s",
				about, loadOf(best), Optional(best.OutputTokS), loadOf(answer.Broken)))
		}
	}
}

func loadOf(row *schema.Result) string {
	if row.Rate != nil {
		return Number(*row.Rate) + " req/s"
	}
	return "concurrency " + OptionalInt(row.Concurrency)
}
