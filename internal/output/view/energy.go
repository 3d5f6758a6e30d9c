package view

import (
	"slices"
	"strconv"

	"perfdb/schema"
)

// energy shows what the GPUs drew and how speculation went, at the points where that is known.
func (b *Blocks) energy(rows []schema.Result) {
	table := Table{Columns: []Column{
		{Title: "workload", Whole: true}, {Title: "repeat", Right: true},
		{Title: "GPU W", Right: true}, {Title: "J/token", Right: true},
		{Title: "MHz", Right: true, Spare: 1}, {Title: "max °C", Right: true, Spare: 3},
		{Title: "throttled", Right: true}, {Title: "power cap", Right: true, Spare: 2},
		{Title: "accept length", Right: true},
	}}
	repeated := slices.ContainsFunc(rows, func(row schema.Result) bool { return row.Repeat > 0 })
	for _, row := range rows {
		if row.Energy == (schema.Energy{}) && row.SpecAcceptLength == nil {
			continue
		}
		var repeat Cell
		if repeated {
			repeat.Text = strconv.Itoa(row.Repeat)
		}
		throttled := Cell{Text: Share(row.ThrottledShare)}
		if row.WasThrottled() {
			throttled.Style = Bad
		}
		table.Rows = append(table.Rows, []Cell{
			{Text: row.Label()}, repeat, {Text: Optional(row.GPUPowerW)}, {Text: Optional(row.JoulesPerOutputToken)},
			{Text: Optional(row.GPUClockMHz)}, {Text: Optional(row.GPUTemperatureMaxC)},
			throttled, {Text: Share(row.PowerCappedShare)}, {Text: Optional(row.SpecAcceptLength)},
		})
	}
	if len(table.Rows) > 0 {
		table.DropEmptyColumns()
		b.Gap()
		b.Table(table)
	}
}

// throttling says under a failed gate what held the GPUs back, if anything did.
func (b *Blocks) throttling(finding *string) {
	if finding != nil {
		b.Paragraph(Doubtful, "The hardware may be the cause: "+*finding+".")
	}
}
