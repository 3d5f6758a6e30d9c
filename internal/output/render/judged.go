package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/schema"
)

var (
	verdictStyles = map[judge.Verdict]Style{judge.Better: Good, judge.Worse: Bad, judge.Inconclusive: Faint}
	verdictMarks  = map[judge.Verdict]string{judge.Better: "✓", judge.Worse: "✗", judge.Same: "=", judge.Inconclusive: "?"}
)

// Percent writes a change with its sign, as "+13.3%".
func Percent(pct float64) string {
	switch size := math.Abs(pct); {
	case size < 0.05:
		return "0.0%"
	case size >= 99.95:
		return fmt.Sprintf("%+.0f%%", pct)
	}
	return fmt.Sprintf("%+.1f%%", pct)
}

func optionalPercent(pct *float64) string {
	if pct == nil {
		return Unknown
	}
	return Percent(*pct)
}

// Remarks writes what was left out, and then the doubts. It is meant for standard error.
func (o *Output) Remarks(remarks judge.Remarks) {
	for _, note := range remarks.Notes {
		o.Notef("%s", note)
	}
	o.Warnings(remarks.Warnings...)
}

// pastedRemarks keeps the doubts with Markdown, which is read far from its standard error.
func (o *Output) pastedRemarks(remarks judge.Remarks) {
	if o.Format != FormatMarkdown || len(remarks.Warnings)+len(remarks.Notes) == 0 {
		return
	}
	for _, warning := range remarks.Warnings {
		fmt.Fprintln(o, "- Warning:", escapeMarkdown(warning))
	}
	for _, note := range remarks.Notes {
		fmt.Fprintln(o, "-", escapeMarkdown(note))
	}
	fmt.Fprintln(o)
}

// paragraph is Line for text that may be wider than a terminal.
func (o *Output) paragraph(style Style, text string) {
	if o.Format == FormatMarkdown {
		o.Line(style, text)
		return
	}
	lines := wrap(Printable(text), Width)
	o.Line(style, lines[0])
	if len(lines) > 1 {
		for _, line := range wrap(strings.TrimPrefix(Printable(text)[len(lines[0]):], " "), Width-2) {
			o.Line(style, "  "+line)
		}
	}
}

// SetupLine names what setups have in common, as "Qwen3-32B, fp8, 8× H200, vllm 0.10.2".
func SetupLine(setups ...schema.Setup) string {
	shared := func(part func(schema.Setup) string) string {
		if slices.ContainsFunc(setups, func(s schema.Setup) bool { return part(s) != part(setups[0]) }) {
			return ""
		}
		return part(setups[0])
	}
	engine := shared(func(s schema.Setup) string { return s.Engine })
	if engine != "" {
		engine = strings.TrimSpace(engine + " " + shared(func(s schema.Setup) string { return s.EngineVersion }))
	}
	return JoinKnown(", ", shared(func(s schema.Setup) string { return cmp.Or(s.BaseModel, s.ServedModel) }),
		shared(func(s schema.Setup) string { return s.Quantization }), shared(Hardware), engine)
}

// JoinKnown joins the parts that are not empty.
func JoinKnown(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// boundText keeps every digit that a user may have typed.
func boundText(b judge.Bound) string {
	operator, value := ">= ", b.Value()
	if b.Min == nil {
		operator = "<= "
	}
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

// onceEach blanks a column's cell where it repeats the one above.
func (t *Table) onceEach(column int) {
	for r := len(t.Rows) - 1; r > 0; r-- {
		if t.Rows[r][column] == t.Rows[r-1][column] {
			t.Rows[r][column].Text = ""
		}
	}
}

// Grouped splits items by key, in order of first appearance.
func Grouped[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		at, seen := index[key(item)]
		if !seen {
			at, index[key(item)] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}
