package view

import (
	"cmp"
	"strings"

	"perfdb/internal/judge"
)

// setupDifferences has a row for each thing that differs, and a line for what a side does not record.
func (v *comparisonView) setupDifferences() {
	differences, unrecorded := v.KnownDifferences()
	const sidesAcross = 4
	switch {
	case len(v.Differences) == 0:
		v.out.Line(Plain, "The recorded setups do not differ.")
	case len(differences) == 0:
		v.out.Line(Plain, "The setups do not differ in anything that each of them records.")
	case len(v.Sides) > sidesAcross && len(differences) <= sidesAcross:
		v.out.Table(v.differenceTable(differences, 0, len(v.Sides)).transposed())
	default:
		for from := 0; from < len(v.Sides); from += sidesAcross {
			if from > 0 {
				v.out.Gap()
			}
			v.out.Table(v.differenceTable(differences, from, min(from+sidesAcross, len(v.Sides))))
		}
	}
	v.notRecorded(unrecorded)
	v.out.Gap()
}

func (v *comparisonView) differenceTable(differences []judge.Difference, from, to int) Table {
	table := Table{Columns: []Column{{Title: "what differs", Whole: true}}}
	for _, side := range v.Sides[from:to] {
		table.Columns = append(table.Columns, Column{Title: v.titles[side.Ref]})
	}
	for _, difference := range differences {
		row := []Cell{{Text: difference.Key}}
		for _, value := range difference.Values[from:to] {
			if value == nil {
				row = append(row, Cell{Unknown, Faint})
			} else {
				row = append(row, Cell{Text: cmp.Or(*value, `""`)})
			}
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// notRecorded gives one line to the sides that lack the same things.
func (v *comparisonView) notRecorded(unrecorded [][]string) {
	lacks := map[string]string{}
	var titles []string
	for i, side := range v.Sides {
		if len(unrecorded[i]) > 0 {
			titles = append(titles, v.titles[side.Ref])
			lacks[v.titles[side.Ref]] = strings.Join(unrecorded[i], ", ")
		}
	}
	for _, alike := range Grouped(titles, func(title string) string { return lacks[title] }) {
		v.out.Paragraph(Faint, "Not recorded for "+strings.Join(alike, ", ")+": "+lacks[alike[0]]+".")
	}
}
