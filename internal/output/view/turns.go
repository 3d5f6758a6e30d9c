package view

import (
	"slices"
	"strconv"

	"perfdb/schema"
)

// turnsTable explains the points whose requests build on earlier ones. It is empty if there are none.
func turnsTable(rows []schema.Result) Table {
	table := Table{Columns: []Column{
		{Title: "workload", Whole: true}, {Title: "repeat", Right: true},
		{Title: "conversations", Right: true}, {Title: "failed", Right: true}, {Title: "full", Right: true},
		{Title: "first TTFT p50", Right: true}, {Title: "later TTFT p50", Right: true},
		{Title: "cache hits", Right: true}, {Title: "ideal", Right: true},
	}}
	repeated := slices.ContainsFunc(rows, func(row schema.Result) bool { return row.Repeat > 0 })
	for _, row := range rows {
		if row.Turns == (schema.Turns{}) {
			continue
		}
		var repeat Cell
		if repeated {
			repeat.Text = strconv.Itoa(row.Repeat)
		}
		hits := Share(row.PrefixHitRate)
		if row.PrefixHitRate == nil && row.IdealHitRate != nil {
			hits = "unknown" // so that the ideal rate never stands alone, to be taken for the real one
		}
		table.Rows = append(table.Rows, []Cell{
			{Text: row.Label()}, repeat, {Text: OptionalInt(row.Conversations)},
			countIfAny(row.ConversationsFailed, Bad), countIfAny(row.ConversationsFull, Doubtful),
			{Text: Millis(row.FirstTurnTTFTP50)}, {Text: Millis(row.LaterTurnTTFTP50)},
			{Text: hits}, {Text: Share(row.IdealHitRate)},
		})
	}
	table.DropEmptyColumns()
	return table
}

func countIfAny(count *int, style Style) Cell {
	if count == nil || *count == 0 {
		return Cell{}
	}
	return Cell{OptionalInt(count), style}
}

// Share writes a fraction of 1 in percent.
func Share(fraction *float64) string {
	if fraction == nil {
		return Unknown
	}
	return strconv.FormatFloat(100**fraction, 'f', 1, 64) + "%"
}

// RateUnit is what a workload's rate counts each second.
func RateUnit(w schema.Workload) string {
	if w.HasTurns() {
		return "conversations/s"
	}
	return "req/s"
}
