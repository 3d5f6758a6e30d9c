package report

import (
	"fmt"
	"slices"
	"strconv"

	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

const (
	mostHeatMaps = 6
	mostCells    = 150
)

type setupGrid struct {
	*setup
	view.Grid
}

// matrixSection draws each setup's newest run, as show --matrix prints it.
func matrixSection(setups setupList) *section {
	s := &section{ID: "matrix", Title: "Context and concurrency"}
	var maps, prefills []setupGrid
	for _, setup := range setups.current() {
		for _, grid := range view.Grids(setup.newest()) {
			switch cells := len(grid.Contexts) * len(grid.Concurrencies); {
			case len(grid.Contexts) < 2:
			case grid.Workload.Phase == schema.PhasePrefill:
				prefills = append(prefills, setupGrid{setup, grid})
			case len(grid.Concurrencies) > 1 && len(setups) > 1 && (setupGrid{setup, grid}).peak() == 0:
				s.Below = append(s.Below, faintLine(setup.label+" has no throughput in any cell."))
			case len(grid.Concurrencies) > 1 && cells <= mostCells:
				maps = append(maps, setupGrid{setup, grid})
			case len(grid.Concurrencies) > 1:
				s.Below = append(s.Below,
					faintLine(setup.label+" has too many cells to draw; perfdb show --matrix prints them."))
			}
		}
	}
	few := setups.areFew() // which then share one scale
	hottest := 0.0
	for _, g := range view.First(maps, mostHeatMaps) {
		if few {
			hottest = max(hottest, g.peak())
		}
	}
	for _, g := range view.First(maps, mostHeatMaps) {
		s.Figures = append(s.Figures, g.heatMap(max(hottest, g.peak())))
	}
	if f := prefillFigure(view.First(prefills, chart.SeriesCount)); f != nil {
		s.Figures = append(s.Figures, f)
	}
	s.noteLeftOut(mostHeatMaps, len(maps), "matrices")
	s.noteLeftOut(chart.SeriesCount, len(prefills), "prefill curves")
	return s
}

func (g setupGrid) link() string { return g.runPath.link(g.newest()[0].RunID) }

func (g setupGrid) meanNote() string {
	if !g.Repeated {
		return ""
	}
	return "geometric mean of the repeats"
}

func (g setupGrid) peak() (peak float64) {
	for _, context := range g.Contexts {
		for _, concurrency := range g.Concurrencies {
			if value, _ := g.Cell(context, concurrency, outputThroughput); value != nil {
				peak = max(peak, *value)
			}
		}
	}
	return peak
}

func (g setupGrid) heatMap(hottest float64) *figure {
	f := &figure{Name: "heatmap", Wide: true, Chart: chart.Chart{
		Title: "Output throughput (tok/s) by context and concurrency", Height: 42,
		X: chart.Axis{Label: "concurrency (requests at once)"}, Y: chart.Axis{Label: "context (tokens)"},
	}}
	f.describe(subjectOf(g.setup), g.label, g.Workload.Phase+" phase, with median TTFT", g.meanNote())
	for _, concurrency := range g.Concurrencies {
		f.X.Names = append(f.X.Names, strconv.Itoa(concurrency))
	}
	var cells chart.Cells
	for row, context := range g.Contexts {
		f.Y.Names = append(f.Y.Names, schema.FormatTokens(context))
		for column, concurrency := range g.Concurrencies {
			if cell, planned := g.cell(context, concurrency, hottest); planned {
				cell.Row, cell.Column = row, column
				cell.Link = g.link()
				cells = append(cells, cell)
			}
		}
	}
	f.Add(cells)
	return f
}

func (g setupGrid) cell(context, concurrency int, hottest float64) (cell chart.Cell, planned bool) {
	value, status := g.Cell(context, concurrency, outputThroughput)
	place := fmt.Sprintf("%s context, %d at once", schema.FormatTokens(context), concurrency)
	switch {
	case status == schema.StatusOverCapacity:
		cell = chart.Cell{Void: true, Ink: chart.Muted, Text: "over capacity", Brief: "over"}
		cell.Tip = lines(place, "over capacity: not run, since the server cannot hold it")
	case status == schema.StatusFailed:
		cell = chart.Cell{Void: true, Ink: chart.Bad, Text: "failed", Brief: "×"}
		cell.Tip = lines(place, "every request failed")
	case value == nil:
		return cell, false
	default:
		cell = chart.Cell{Heat: *value / max(hottest, 1e-9), Text: view.Number(*value)}
		cell.Brief = fmt.Sprintf("%.0f", *value)
		if *value >= 1000 {
			cell.Brief = fmt.Sprintf("%.3gk", *value/1000)
		}
		cell.Tip = place
		for _, metric := range []schema.Metric{outputThroughput, userSpeed, medianTTFT} {
			if value, _ := g.Cell(context, concurrency, metric); value != nil {
				cell.Tip = lines(cell.Tip, reading(metric, *value))
			}
		}
		if ttft, _ := g.Cell(context, concurrency, medianTTFT); ttft != nil {
			cell.Detail = view.Millis(ttft)
		}
	}
	return cell, true
}

func prefillFigure(grids []setupGrid) *figure {
	f := &figure{Name: "prefill", Chart: chart.Chart{
		Title: "Prefill speed by context",
		X:     chart.Axis{Label: "context (tokens)", Scale: chart.Log},
		Y:     chart.Axis{Label: axisLabel(promptThroughput)},
	}}
	var contexts []float64
	var setups []*setup
	for _, g := range grids {
		for _, concurrency := range g.Concurrencies {
			key := chart.Key{Label: g.brief, Look: unlike(f.Legend, g.look)}
			if len(g.Concurrencies) > 1 {
				key.Label += " c=" + strconv.Itoa(concurrency)
			}
			curve := chart.Curve{Look: key.Look, Points: g.prefillPoints(concurrency, key.Label)}
			if len(curve.Points) == 0 || len(f.Legend) == chart.SeriesCount {
				continue
			}
			for _, point := range curve.Points {
				contexts = append(contexts, point.X)
			}
			f.Legend = append(f.Legend, key)
			if !slices.Contains(setups, g.setup) {
				setups = append(setups, g.setup)
			}
			f.Add(curve)
		}
	}
	if len(contexts) < 2 {
		return nil
	}
	f.describe(subjectOf(setups...))
	f.X.Ticks = ticksAt(contexts, func(context float64) string { return schema.FormatTokens(int(context)) })
	return f
}

func (g setupGrid) prefillPoints(concurrency int, label string) (points []chart.Point) {
	for _, context := range spread(g.Contexts, mostCurvePoints) {
		speed, _ := g.Cell(context, concurrency, promptThroughput)
		if speed == nil {
			continue
		}
		tip := lines(label, schema.FormatTokens(context)+" context", reading(promptThroughput, *speed))
		if ttft, _ := g.Cell(context, concurrency, medianTTFT); ttft != nil {
			tip = lines(tip, reading(medianTTFT, *ttft))
		}
		hint := chart.Hint{Tip: lines(tip, g.meanNote()), Link: g.link()}
		points = append(points, chart.Point{X: float64(context), Y: *speed, Hint: hint})
	}
	return points
}
