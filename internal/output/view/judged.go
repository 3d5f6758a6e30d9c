package view

import (
	"math"

	"perfdb/internal/judge"
	"perfdb/schema"
)

// A Judged is a decision of package judge, in each form that a command prints.
type Judged struct {
	JSON     any
	CSV      Data
	Evidence Blocks
	Remarks  judge.Remarks // for standard error, between the evidence and the verdict
	Verdict  Blocks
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
