package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"perfdb/schema"
)

// A Grid holds the rows of one run that differ only in context and concurrency.
type Grid struct {
	Workload      schema.Workload // what they share
	Contexts      []int           // ascending, as are Concurrencies
	Concurrencies []int
	Repeated      bool // some cell has several rows
	cells         map[[2]int][]schema.Result
}

// Grids sorts a run's rows into grids. It leaves out rows with an unknown
// context or concurrency, and those of an open loop.
func Grids(rows []schema.Result) []Grid {
	var grids []Grid
	index := map[string]int{}
	for _, row := range rows {
		if row.InputTokens == nil || row.Concurrency == nil || row.Rate != nil {
			continue
		}
		shared := row.Workload
		shared.InputTokens = nil
		shared = shared.Shape()
		if _, ok := index[shared.WorkloadID]; !ok {
			index[shared.WorkloadID] = len(grids)
			grids = append(grids, Grid{Workload: shared, cells: map[[2]int][]schema.Result{}})
		}
		grid := &grids[index[shared.WorkloadID]]
		at := [2]int{*row.InputTokens, *row.Concurrency}
		grid.cells[at] = append(grid.cells[at], row)
		grid.Repeated = grid.Repeated || len(grid.cells[at]) > 1
	}
	for i, grid := range grids {
		grids[i].Contexts, grids[i].Concurrencies = grid.axis(0), grid.axis(1)
	}
	return grids
}

func (g Grid) axis(dimension int) []int {
	values := map[int]bool{}
	for at := range g.cells {
		values[at[dimension]] = true
	}
	return slices.Sorted(maps.Keys(values))
}

// Cell returns a metric's mean over a cell's repeats, or nil, and the cell's
// status: ok if any repeat is, and empty where the cell was not part of the run.
func (g Grid) Cell(context, concurrency int, metric schema.Metric) (mean *float64, status string) {
	rows := g.cells[[2]int{context, concurrency}]
	for _, row := range rows {
		if status != schema.StatusOK {
			status = row.Status
		}
	}
	return Peak(rows, metric), status // the rows are those of one point
}

// A page has room for this many columns. A terminal splits a table by its own width.
const pageColumns = 8

var (
	outputThroughput, _ = schema.MetricNamed("output_tok_s")
	promptSpeed, _      = schema.MetricNamed("input_tok_s")
	medianTTFT, _       = schema.MetricNamed("ttft_p50_ms")
)

// Matrix shows each grid with metric in its cells, and prefill as a list.
func Matrix(grids []Grid, metric schema.Metric, medium Medium) Blocks {
	var out Blocks
	for _, grid := range grids {
		out.Gap()
		if grid.Workload.Phase == schema.PhasePrefill {
			out.Heading("prefill: prompt throughput (tok/s) and TTFT p50 by context")
			out.Table(grid.prefillTable())
			continue
		}
		title := fmt.Sprintf("%s (%s) and TTFT p50 by context and concurrency", metric.Label, metric.Unit)
		if reply := grid.Workload.OutputTokens; reply != nil {
			title += ", " + Count(*reply, "token") + " out"
		}
		out.Heading(cmp.Or(grid.Workload.Phase, schema.PhaseServe) + ": " + title)
		across := len(grid.Concurrencies)
		if medium == Page {
			across = pageColumns
		}
		for concurrencies := range slices.Chunk(grid.Concurrencies, across) {
			out.Table(grid.table(concurrencies, metric, medium))
		}
		if grid.hasOverCapacity() {
			out.Line(Faint,
				"Over capacity: not run, since that many requests at that context exceed the server's KV cache.")
		}
	}
	if slices.ContainsFunc(grids, func(g Grid) bool { return g.Repeated }) {
		out.Line(Faint, "Each value is the geometric mean of its repeats.")
	}
	return out
}

func (g Grid) hasOverCapacity() bool {
	for at := range g.cells {
		if _, status := g.Cell(at[0], at[1], medianTTFT); status == schema.StatusOverCapacity {
			return true
		}
	}
	return false
}

func (g Grid) prefillTable() Table {
	table := Table{Columns: []Column{
		{Title: "context"}, {Title: "at once", Right: true},
		{Title: "tok/s", Right: true}, {Title: "TTFT", Right: true},
	}}
	for _, context := range g.Contexts {
		for _, concurrency := range g.Concurrencies {
			speed, status := g.Cell(context, concurrency, promptSpeed)
			ttft, _ := g.Cell(context, concurrency, medianTTFT)
			if status == schema.StatusOK {
				table.Add(schema.FormatTokens(context), strconv.Itoa(concurrency), Optional(speed), Millis(ttft))
			} else if status != "" {
				table.Add(schema.FormatTokens(context), strconv.Itoa(concurrency), statusText(status), "")
			}
		}
	}
	return table
}

// table gives each context two lines in a terminal, and one elsewhere.
func (g Grid) table(concurrencies []int, metric schema.Metric, medium Medium) Table {
	table := Table{Columns: []Column{{Title: "context"}}}
	for _, concurrency := range concurrencies {
		table.Columns = append(table.Columns, Column{Title: strconv.Itoa(concurrency), Right: true})
	}
	for _, context := range g.Contexts {
		upper, lower := []Cell{{schema.FormatTokens(context), Bold}}, []Cell{{}}
		for _, concurrency := range concurrencies {
			value, status := g.Cell(context, concurrency, metric)
			ttft, _ := g.Cell(context, concurrency, medianTTFT)
			first, second := Cell{Text: Optional(value)}, Cell{Style: Faint}
			switch {
			case status == schema.StatusOverCapacity && medium != Terminal:
				first.Text = "Over capacity"
			case status == schema.StatusOverCapacity:
				first.Text, second.Text = "over", "capacity"
				first.Style = Faint
			case status == schema.StatusFailed:
				first = Cell{status, Bad}
			case ttft != nil && medium != Terminal:
				first.Text += " (" + Millis(ttft) + ")"
			case ttft != nil:
				second.Text = Millis(ttft)
			}
			upper, lower = append(upper, first), append(lower, second)
		}
		table.Rows = append(table.Rows, upper)
		if medium == Terminal {
			table.Rows = append(table.Rows, lower)
		}
	}
	return table
}
