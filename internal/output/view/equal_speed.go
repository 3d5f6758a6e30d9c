package view

import (
	"cmp"
	"slices"

	"perfdb/internal/judge"
)

// EqualSpeeds is the part of a comparison that gives throughput at equal speed per user, for a page.
func EqualSpeeds(c *judge.Comparison) Blocks {
	v := newComparisonView(c)
	v.equalSpeed()
	return v.out
}

func (v *comparisonView) equalSpeed() {
	const candidatesAcross = 3
	for _, ofMetric := range Grouped(v.EqualSpeed, func(e judge.EqualSpeed) string { return e.Metric }) {
		v.out.Paragraph(Bold, ofMetric[0].Metric+" at equal speed per user, read off the concurrency sweeps")
		byCandidate := Grouped(ofMetric, func(e judge.EqualSpeed) string { return e.Ref })
		for candidates := range slices.Chunk(byCandidate, candidatesAcross) {
			v.out.Table(v.equalSpeedTable(candidates))
			v.out.Gap()
		}
	}
}

// equalSpeedTable has a row for each workload and speed, and columns for each candidate.
func (v *comparisonView) equalSpeedTable(candidates [][]judge.EqualSpeed) Table {
	table := Table{Columns: []Column{
		{Title: "workload"}, {Title: "user_tok_s", Right: true}, {Title: v.titles[v.Sides[0].Ref], Right: true},
	}}
	change := Column{Right: true}
	if len(candidates) == 1 {
		change.Title = "change"
	}
	for _, own := range candidates {
		table.Columns = append(table.Columns, Column{Title: v.titles[own[0].Ref], Right: true}, change)
	}
	for _, ofWorkload := range Grouped(slices.Concat(candidates...), func(e judge.EqualSpeed) string { return e.WorkloadID }) {
		slices.SortStableFunc(ofWorkload, func(a, b judge.EqualSpeed) int { return cmp.Compare(a.UserTokS, b.UserTokS) })
		for _, readings := range Grouped(ofWorkload, func(e judge.EqualSpeed) string { return Number(e.UserTokS) }) {
			texts := []string{readings[0].Label(), Number(readings[0].UserTokS), Number(readings[0].Reference)}
			for _, own := range candidates {
				at := slices.IndexFunc(readings, func(e judge.EqualSpeed) bool { return e.Ref == own[0].Ref })
				if at < 0 {
					texts = append(texts, Unknown, "")
				} else {
					texts = append(texts, Number(readings[at].Candidate), Percent(readings[at].ChangePct))
				}
			}
			table.Add(texts...)
		}
	}
	table.joinUntitled()
	table.blankRepeats(0)
	return table
}
