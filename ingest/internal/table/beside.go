package table

import (
	"slices"

	"perfdb/ingest/internal/record"
)

// Beside gives the reader what tools' own output in the same document has given. The
// tables on these lines are part of that output.
func (r *Reader) Beside(runs []*record.Run, lines []int) {
	r.printed, r.printedLines = runs, lines
}

func (r *Reader) isPrinted(t table) bool {
	last := slices.Max(append([]int{t.Rows[len(t.Rows)-1].Line}, t.lines...))
	return slices.ContainsFunc(r.printedLines, func(line int) bool { return line >= t.Line && line <= last })
}

// dropRetold leaves out the rows that only repeat a tool's output.
func (t *rowReader) dropRetold(printed record.Figures) {
	var retold []string
	t.entries = slices.DeleteFunc(t.entries, func(e entry) bool {
		held := printed.Hold(record.MetricValues(e.Result))
		if held {
			retold = append(retold, rowName(*e.from))
		}
		return held
	})
	t.noteSkipped(retold, "whose figures are in a tool's output in this file")
}
