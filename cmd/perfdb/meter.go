package main

import (
	"slices"

	"perfdb/internal/app/running"
	"perfdb/internal/measure/lab"
	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/runner"
	"perfdb/schema"
)

// A runMeter shows the runner's progress. The output packages do not know the runner.
type runMeter struct {
	*render.Meter
	pace *running.Pace
}

// newRunMeter takes a plan that has the points of every launch.
func newRunMeter(env *environment, plan running.Plan) runMeter {
	return runMeter{render.NewMeter(env.log, env.canRedraw()), plan.Pace()}
}

func (m runMeter) Starting(start lab.Start) {
	m.Meter.Starting(render.Launch{
		Name: start.Name, Number: start.Number, Of: start.Of, AtMost: start.AtMost, LastLine: start.LastLine,
		Left: render.TimeLeft{Time: start.TimeLeft, AtMost: start.LeftAtMost},
	})
}

func (m runMeter) Point(row schema.Result) {
	m.pace.Finished(row)
	m.Meter.Point(row)
}

func (m runMeter) Progress(p runner.Progress) {
	label := p.Workload.Label()
	if p.Probing {
		label = "fidelity probe"
	}
	if p.Confirming {
		label += render.Confirming
	}
	m.Meter.Progress(render.Progress{
		Label: label, Step: p.Step, Steps: p.Steps, WarmUp: p.WarmUp, Fraction: p.Fraction,
		Completed: p.Completed, Failed: p.Failed, OutputTokS: p.OutputTokS, TTFT: p.TTFT,
		Left: render.TimeLeft{Time: m.pace.Left(p), AtMost: m.pace.MaySkip},
	})
}

func viewAnswers(found []runner.Answer) view.Blocks {
	answers := make([]view.Answer, len(found))
	for i, answer := range found {
		answers[i] = view.Answer(answer)
	}
	return view.Answers(answers)
}

// lowestBroken returns the row at which each search's SLO gave way.
func lowestBroken(answers []runner.Answer) (rows []schema.Result) {
	for _, answer := range answers {
		if answer.Broken != nil {
			rows = append(rows, *answer.Broken)
		}
	}
	return rows
}

// withoutPassingProbes leaves out the points that a search only passed through, since it
// overloads them on purpose. Those with failed requests stay, and perfdb show has every warning.
func withoutPassingProbes(rows []schema.Result, answers []runner.Answer) []schema.Result {
	return view.Filter(rows, func(row schema.Result) bool {
		decides := func(answer runner.Answer) bool {
			isRow := func(other *schema.Result) bool { return other != nil && other.Position == row.Position }
			return isRow(answer.Best) || isRow(answer.Broken)
		}
		sound := row.Failed != nil && *row.Failed == 0
		return row.SearchStep != schema.StepProbe || !sound || slices.ContainsFunc(answers, decides)
	})
}

// withoutWarned returns the rows without the warnings that were given while they were measured.
func (m runMeter) withoutWarned(rows []schema.Result) []schema.Result {
	rows = slices.Clone(rows)
	for i := range rows {
		rows[i].Warnings = slices.DeleteFunc(slices.Clone(rows[i].Warnings), m.HasWarned)
	}
	return rows
}
