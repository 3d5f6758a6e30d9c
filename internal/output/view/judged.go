package view

import (
	"math"

	"perfdb/internal/judge"
	"perfdb/schema"
)

// A Judged is a decision of package judge, in each form that a command prints.
// People get its parts in this order.
type Judged struct {
	JSON any
	CSV  Data

	Verdict   Blocks // its first block stands alone, as the first line of a comment
	Simulated bool
	Evidence  Blocks // the table, and then what differs
	Details   Blocks // folds
	Launches  Blocks // the servers' commands, which only a comment has room for
	Remarks   judge.Remarks
}

// The titles of the folds.
const (
	methodFold = "Method"
	adviceFold = "What to do next"
)

// launch adds a server's command, if it is known.
func (b *Blocks) launch(name string, setup schema.Setup) {
	if setup.LaunchCmd != "" {
		b.Line(Plain, name+":")
		b.Code("sh", judge.StartCommand(setup))
	}
}

var verdictStyles = map[judge.Verdict]Style{judge.Better: Good, judge.Worse: Bad, judge.Inconclusive: Faint}

var verdictMarks = map[judge.Verdict]string{
	judge.Better: "✓", judge.Worse: "✗", judge.Same: "=", judge.Inconclusive: "?",
}

func star(provisional bool) string {
	if provisional {
		return "*"
	}
	return ""
}

// boundText keeps every digit that a user may have typed.
func boundText(b judge.Bound) string {
	operator := ">= "
	if b.Min == nil {
		operator = "<= "
	}
	value := b.Value()
	if value == math.Trunc(value) && value >= 100 {
		return operator + Number(value)
	}
	return operator + sixFigures(value)
}

var workloadKeys = []string{"workload_id", "phase", "input_tokens", "output_tokens", "concurrency", "rate"}

// withWorkload starts a row of CSV with the values of workloadKeys.
func withWorkload(w schema.Workload, rest ...any) []any {
	return append([]any{w.WorkloadID, w.Phase, w.InputTokens, w.OutputTokens, w.Concurrency, w.Rate}, rest...)
}
