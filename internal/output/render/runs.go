package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"perfdb/schema"
)

// ShortID is enough of a run's id to be a REF.
func ShortID(runID string) string { return runID[:min(len(runID), 8)] }

// Hardware names a setup's GPUs, as "8× H200 NVL". Simulated numbers say so instead.
func Hardware(setup schema.Setup) string {
	gpu := strings.TrimPrefix(setup.GPU, "NVIDIA ")
	switch {
	case setup.Engine == schema.EngineSim:
		return "simulated"
	case setup.GPUCount == nil:
		return gpu
	}
	return fmt.Sprintf("%d× %s", *setup.GPUCount, cmp.Or(gpu, "GPU"))
}

// runsData returns a row for each run: its Run and Setup columns, its number of
// points and its highest output_tok_s.
func runsData(runs [][]schema.Result) (names []string, rows [][]any) {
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
	return append(names, "points", "max_output_tok_s"), rows
}

func countPoints(run []schema.Result) int {
	points := map[int]bool{}
	for _, row := range run {
		points[row.Point] = true
	}
	return len(points)
}

// PeakOutput returns a run's highest output_tok_s, or nil.
func PeakOutput(run []schema.Result) (peak *float64) {
	for _, row := range run {
		if row.OutputTokS != nil && (peak == nil || *row.OutputTokS > *peak) {
			peak = row.OutputTokS
		}
	}
	return peak
}

// Workloads names a run's one point, or counts its points.
func Workloads(run []schema.Result) string {
	if points := countPoints(run); points > 1 {
		return Count(points, "point")
	}
	return run[0].Label()
}

// Runs writes a line for each run.
func (o *Output) Runs(runs [][]schema.Result) {
	if !o.ForPeople() {
		o.Data(runsData(runs))
		return
	}
	table := Table{Columns: []Column{
		{Title: "run", Whole: true}, {Title: "name"}, {Title: "started", Whole: true}, {Title: "model", Cut: true},
		{Title: "hardware", Cut: true}, {Title: "workload", Whole: true}, {Title: "tok/s", Right: true},
	}}
	for _, run := range runs {
		first := run[0]
		workloads, peak := Cell{Text: Workloads(run)}, Cell{Text: Optional(PeakOutput(run))}
		if first.RunStatus == schema.RunInterrupted {
			workloads = Cell{"interrupted", Doubtful}
		}
		if slices.ContainsFunc(run, func(row schema.Result) bool { return row.Status == schema.StatusFailed }) && peak.Text == Unknown {
			peak = Cell{"failed", Bad}
		}
		table.Rows = append(table.Rows, []Cell{
			{ShortID(first.RunID), Faint}, {first.Name, Bold}, {Text: Timestamp(first.StartedAt)},
			{Text: cmp.Or(first.BaseModel, first.ServedModel, Unknown)}, {Text: cmp.Or(Hardware(first.Setup), Unknown)}, workloads, peak,
		})
	}
	table.DropEmptyColumns()
	o.Table(table)
}

// Setup writes what is known of a run and its setup, with how each tag was learnt.
func (o *Output) Setup(row schema.Result) {
	o.Heading(strings.TrimSpace(row.Name + "  " + row.RunID))
	table := Table{Columns: []Column{{Whole: true}, {}, {Whole: true}}}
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
		default:
			add(column.Name, o.dataCell(value).Text, row.Origins[column.Name])
		}
	}
	table.DropEmptyColumns()
	o.Table(table)
	if row.LaunchCmd != "" {
		o.Gap()
		o.Line(Plain, "launch_cmd ("+cmp.Or(row.Origins["launch_cmd"], "as imported")+"):")
		o.Code("sh", row.LaunchCmd)
	}
	if row.Engine == schema.EngineSim {
		o.Gap()
		o.Line(Doubtful, "These numbers are simulated.")
	}
}

// What the heading says, what has a place of its own, and what only programs read.
var unshownColumns = []string{"run_id", "name", "launch_cmd", "origins", "spec", "updated_at", "base_model", "config_id"}

// Title names a run and what it measured, as "tuned: Qwen3-32B, 8× H200".
func Title(row schema.Result) string {
	about := slices.DeleteFunc([]string{cmp.Or(row.BaseModel, row.ServedModel), row.Quantization, Hardware(row.Setup)},
		func(part string) bool { return part == "" })
	return strings.TrimSuffix(cmp.Or(row.Name, ShortID(row.RunID))+": "+strings.Join(about, ", "), ": ")
}
