package view

import (
	"cmp"
	"fmt"
	"slices"

	"perfdb/internal/judge"
	"perfdb/schema"
)

func byShape(row judge.Row) string { return row.Shape().Label() }
func byLoad(row judge.Row) string  { return cmp.Or(row.LoadLabel(), "?") }

// isMatrix reports whether rows fill over half of a grid of lengths and loads, one point to a cell.
func isMatrix(rows []judge.Row) bool {
	shapes := len(Grouped(rows, byShape))
	loads := len(Grouped(rows, byLoad))
	points := len(Grouped(rows, byWorkload))
	cells := len(Grouped(rows, func(row judge.Row) string { return row.Label() }))
	return shapes > 1 && loads > 1 && cells == points && (2*points > shapes*loads || points > 12)
}

// markedChange is a cell in which a mark stands for the verdict.
func (v *comparisonView) markedChange(e judge.Estimate) Cell {
	v.marked = true
	text := OptionalPercent(e.ChangePct) + " " + verdictMarks[e.Verdict] + star(e.Provisional)
	return Cell{text, verdictStyles[e.Verdict]}
}

// changeGrid shows one candidate's changes in one metric as lengths × load.
func (v *comparisonView) changeGrid(rows []judge.Row) {
	const loadsAcross = 7
	ref, metric := rows[0].Ref, rows[0].Metric
	v.out.Paragraph(Bold, fmt.Sprintf("%s, %s vs %s", metric, v.titles[ref], v.titles[v.Sides[0].Ref]))
	loads := Grouped(rows, byLoad)
	slices.SortStableFunc(loads, func(a, b []judge.Row) int {
		return slices.Compare(loadOrder(a[0].Workload), loadOrder(b[0].Workload))
	})
	for part := range slices.Chunk(loads, loadsAcross) {
		table := Table{Columns: []Column{{Title: "workload"}}}
		for _, ofLoad := range part {
			table.Columns = append(table.Columns, Column{Title: byLoad(ofLoad[0]), Right: true})
		}
		for _, ofShape := range Grouped(rows, byShape) {
			cells := []Cell{{Text: byShape(ofShape[0])}}
			for _, column := range table.Columns[1:] {
				cell := Cell{Unknown, Faint}
				if i := slices.IndexFunc(ofShape, func(row judge.Row) bool { return byLoad(row) == column.Title }); i >= 0 {
					cell = v.markedChange(ofShape[i].Estimate)
				}
				cells = append(cells, cell)
			}
			table.Rows = append(table.Rows, cells)
		}
		v.out.Table(table)
	}
	if overall, ok := OverallOf(v.Comparison, ref, metric); ok {
		text := fmt.Sprintf("geometric mean of %d points: %s (%s), %s%s", overall.Points,
			OptionalPercent(overall.ChangePct), intervalText(overall.Estimate), overall.Verdict, star(overall.Provisional))
		v.out.Line(verdictStyles[overall.Verdict], text)
	}
	v.out.Gap()
}

func loadOrder(w schema.Workload) []float64 {
	order := make([]float64, 2)
	if w.Rate != nil {
		order[0] = *w.Rate
	}
	if w.Concurrency != nil {
		order[1] = float64(*w.Concurrency)
	}
	return order
}

// sideBySide shows a table for each point, and one for their geometric mean, with a row for each side.
func (v *comparisonView) sideBySide() {
	for _, rows := range Grouped(slices.DeleteFunc(slices.Clone(v.Rows), IsOutcome), byWorkload) {
		v.sides(v.label(rows[0].Workload), rows, true)
	}
	var means []judge.Row
	title := "geometric mean"
	for _, overall := range v.Overall {
		means = append(means, judge.Row{Ref: overall.Ref, Estimate: overall.Estimate})
		if own, _ := OverallOf(v.Comparison, v.Sides[1].Ref, overall.Metric); own.Points != overall.Points {
			title = "geometric mean (over unequal points)"
		}
	}
	// Candidates may pair at different points, so the reference has no one mean.
	v.sides(title, means, false)
}

func (v *comparisonView) sides(title string, rows []judge.Row, withValues bool) {
	const metricsAcross = 4
	for metrics := range slices.Chunk(Grouped(rows, byMetric), metricsAcross) {
		table := Table{Columns: []Column{{Title: title}}}
		for _, ofMetric := range metrics {
			table.Columns = append(table.Columns, Column{Title: ofMetric[0].Metric, Right: true}, Column{Right: true})
		}
		for i, side := range v.Sides {
			if i > 0 || withValues {
				table.Rows = append(table.Rows, v.sideCells(side.Ref, metrics, withValues))
			}
		}
		if !withValues {
			for c := len(table.Columns) - 1; c > 0; c -= 2 {
				table.Columns[c].Title = table.Columns[c-1].Title
			}
			table.DropEmptyColumns()
		}
		table.joinUntitled()
		v.out.Table(table)
		v.out.Gap()
	}
}

func (v *comparisonView) sideCells(ref string, metrics [][]judge.Row, withValues bool) []Cell {
	cells := []Cell{{Text: ref}}
	for _, rows := range metrics {
		var value, change Cell
		if i := slices.IndexFunc(rows, func(row judge.Row) bool { return row.Ref == ref }); i >= 0 {
			value.Text = Optional(rows[i].Candidate)
			change = v.markedChange(rows[i].Estimate)
		} else if ref == v.Sides[0].Ref {
			value.Text = Optional(rows[0].Reference)
		} else {
			value.Text = Unknown
		}
		if !withValues {
			value.Text = ""
		}
		cells = append(cells, value, change)
	}
	return cells
}
