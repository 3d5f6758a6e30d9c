package view

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"perfdb/internal/judge"
	"perfdb/schema"
)

// RunsData returns a row for each run: its Run and Setup columns, its number of
// points and its PeakOutput.
func RunsData(runs [][]schema.Result) Data {
	var names []string
	var rows [][]any
	columns := slices.DeleteFunc(slices.Clone(schema.Results.Columns), func(c schema.Column[schema.Result]) bool {
		return c.Group != "Run" && c.Group != "Setup"
	})
	for _, column := range columns {
		names = append(names, column.Name)
	}
	for _, run := range runs {
		var row []any
		for _, column := range columns {
			row = append(row, column.Get(&run[0]))
		}
		rows = append(rows, append(row, countPoints(run), PeakOutput(run)))
	}
	return Data{append(names, "points", "max_output_tok_s"), rows}
}

func countPoints(run []schema.Result) int {
	points := map[int]bool{}
	for _, row := range run {
		points[row.Point] = true
	}
	return len(points)
}

// Peak returns a metric at a run's best point, or nil. A point's value is the
// mean of its repeats that a comparison gives, so one lucky repeat wins nothing.
func Peak(run []schema.Result, metric schema.Metric) *float64 {
	var peak *float64
	for _, point := range judge.Profiles(run) {
		if mean := point.Center(metric); mean != nil && (peak == nil || *mean > *peak) {
			peak = mean
		}
	}
	return peak
}

// PeakOutput is the Peak of output_tok_s.
func PeakOutput(run []schema.Result) *float64 { return Peak(run, outputThroughput) }

// PeakNote says what a column of peaks holds.
const PeakNote = "Throughput is that of each run's best point, as the geometric mean of its repeats."

// Workloads names a run's one point, or counts its points.
func Workloads(run []schema.Result) string {
	if points := countPoints(run); points > 1 {
		return Count(points, "point")
	}
	return run[0].Label()
}

// HasFailedPoint reports whether every request failed at some point of a run.
func HasFailedPoint(run []schema.Result) bool {
	return slices.ContainsFunc(run, func(row schema.Result) bool { return row.Status == schema.StatusFailed })
}

// troubleOf marks a run whose throughput does not tell the whole story.
func troubleOf(run []schema.Result) Cell {
	failed := 0
	for _, row := range run {
		if row.Failed != nil {
			failed += *row.Failed
		}
	}
	switch {
	case run[0].RunStatus == schema.RunInterrupted:
		return Cell{"interrupted", Doubtful}
	case failed > 0:
		return Cell{OptionalInt(&failed) + " failed", Bad}
	}
	return Cell{}
}

// Runs is a table with a line for each run.
func Runs(runs [][]schema.Result) Blocks {
	table := Table{Columns: []Column{
		{Title: "run", Whole: true}, {Title: "name", Cut: true}, {Title: "started", Whole: true, Spare: 4},
		{Title: "model", Cut: true, Spare: 1}, {Title: "hardware", Cut: true, Spare: 2},
		{Title: "workload", Whole: true, Spare: 3}, {Title: "tok/s", Right: true}, {Whole: true},
	}}
	for _, run := range runs {
		first := run[0]
		peak := Cell{Text: Optional(PeakOutput(run))}
		mark := troubleOf(run)
		if peak.Text == Unknown && HasFailedPoint(run) {
			peak = Cell{"failed", Bad}
			mark = Cell{}
		}
		if HasBrokenAnswers(run) {
			peak = Cell{"broken", Bad}
		}
		table.Rows = append(table.Rows, []Cell{
			{ShortID(first.RunID), Faint}, {first.Name, Bold}, {Text: Started(&first)},
			{Text: cmp.Or(Model(first.Setup), Unknown)}, {Text: cmp.Or(Hardware(first.Setup), Unknown)},
			{Text: Workloads(run)}, peak, mark,
		})
	}
	table.DropEmptyColumns()
	var out Blocks
	out.Table(table)
	if slices.ContainsFunc(runs, func(run []schema.Result) bool { return len(run) > countPoints(run) }) {
		out.Line(Faint, PeakNote)
	}
	if AnyDateGuessed(runs) {
		out.Line(Faint, GuessedNote)
	}
	return out
}

// Setup shows what is known of a run and its setup, with how each tag was learnt.
func Setup(row schema.Result) Blocks {
	var out Blocks
	out.Heading(strings.TrimSpace(row.Name + "  " + row.RunID))
	table := Table{Columns: []Column{{}, {}, {Whole: true}}}
	add := func(key, value, origin string) {
		table.Rows = append(table.Rows, []Cell{{Text: key}, {Text: value}, {origin, Faint}})
	}
	for _, column := range schema.Results.Columns {
		if column.Group != "Run" && column.Group != "Setup" || slices.Contains(unshownColumns, column.Name) {
			continue
		}
		switch value := column.Get(&row).(type) {
		case nil:
		case map[string]string:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				add(column.Name+"."+key, value[key], "")
			}
		case time.Time:
			add(column.Name, MarkGuessed(valueCell(value.Local()).Text, row.DateIsGuessed()), row.Origins[column.Name])
		default:
			add(column.Name, valueCell(value).Text, row.Origins[column.Name])
		}
	}
	table.DropEmptyColumns()
	out.Table(table)
	if row.LaunchCmd != "" {
		out.Gap()
		out.Line(Plain, "launch_cmd ("+cmp.Or(row.Origins["launch_cmd"], "as imported")+"):")
		out.Code("sh", row.LaunchCmd)
	}
	if IsSimulated(row.Setup) {
		out.Gap()
		out.Line(Doubtful, "These numbers are simulated.")
	}
	return out
}

// What the heading says, what has a place of its own, and what only programs read.
var unshownColumns = []string{
	"run_id", "name", "launch_cmd", "origins", "spec", "updated_at", "base_model", "config_id",
}
