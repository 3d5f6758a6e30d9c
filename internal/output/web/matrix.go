package web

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
func (r *report) matrixSection() *section {
	s := &section{ID: "matrix", Title: "Context and concurrency"}
	var maps, prefills []setupGrid
	for _, setup := range r.current() {
		for _, grid := range view.Grids(setup.newest()) {
			switch cells := len(grid.Contexts) * len(grid.Concurrencies); {
			case len(grid.Contexts) < 2:
			case grid.Workload.Phase == schema.PhasePrefill:
				prefills = append(prefills, setupGrid{setup, grid})
			case len(grid.Concurrencies) > 1 && cells <= mostCells:
				maps = append(maps, setupGrid{setup, grid})
			case len(grid.Concurrencies) > 1:
				s.Below = append(s.Below, faintLine(setup.label+" has too many cells to draw; perfdb show --matrix prints them."))
			}
		}
	}
	hottest := 0.0
	for _, g := range first(maps, mostHeatMaps) {
		if peak := g.peak(); len(r.setups) <= chart.SeriesCount { // which then share one scale
			hottest = max(hottest, peak)
		}
	}
	for _, g := range first(maps, mostHeatMaps) {
		s.Figures = append(s.Figures, r.heatMap(g, max(hottest, g.peak())))
	}
	if f := r.prefillFigure(prefills); f != nil {
		s.Figures = append(s.Figures, f)
	}
	s.noteLeftOut(mostHeatMaps, len(maps), "matrices")
	s.noteLeftOut(chart.SeriesCount, len(prefills), "prefill curves")
	return s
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

func (r *report) heatMap(g setupGrid, hottest float64) *figure {
	f := &figure{Name: "heatmap", Wide: true, Chart: chart.Chart{
		Title: "Output throughput (tok/s) by context and concurrency", Height: 42,
		Subtitle: dotted(g.label, g.Workload.Phase+" phase, with median TTFT", about(g.setup)),
		X:        chart.Axis{Label: "concurrency (requests at once)"}, Y: chart.Axis{Label: "context (tokens)"},
	}}
	for _, concurrency := range g.Concurrencies {
		f.X.Names = append(f.X.Names, strconv.Itoa(concurrency))
	}
	var cells chart.Cells
	for row, context := range g.Contexts {
		f.Y.Names = append(f.Y.Names, schema.FormatTokens(context))
		for column, concurrency := range g.Concurrencies {
			if cell, planned := g.cell(context, concurrency, hottest); planned {
				cell.Row, cell.Column, cell.Link = row, column, r.runLink(g.newest()[0].RunID)
				cells = append(cells, cell)
			}
		}
	}
	f.Add(cells)
	return f
}

func (g setupGrid) cell(context, concurrency int, hottest float64) (cell chart.Cell, planned bool) {
	value, status := g.Cell(context, concurrency, outputThroughput)
	cell.Tip = fmt.Sprintf("%s context, %d at once", schema.FormatTokens(context), concurrency)
	switch {
	case status == schema.StatusOverCapacity:
		cell.Void, cell.Ink, cell.Text, cell.Brief = true, chart.Muted, "over capacity", "over"
		cell.Tip = lines(cell.Tip, "over capacity: not run, since the server cannot hold it")
	case status == schema.StatusFailed:
		cell.Void, cell.Ink, cell.Text, cell.Brief = true, chart.Bad, "failed", "×"
		cell.Tip = lines(cell.Tip, "every request failed")
	case value == nil:
		return cell, false
	default:
		cell.Heat, cell.Text = *value/max(hottest, 1e-9), view.Number(*value)
		if cell.Brief = fmt.Sprintf("%.0f", *value); *value >= 1000 {
			cell.Brief = fmt.Sprintf("%.3gk", *value/1000)
		}
		for _, metric := range []schema.Metric{outputThroughput, userSpeed, medianTTFT} {
			if value, _ := g.Cell(context, concurrency, metric); value != nil {
				if cell.Tip = lines(cell.Tip, reading(metric, *value)); metric == medianTTFT {
					cell.Detail = view.Millis(value)
				}
			}
		}
	}
	return cell, true
}

func (r *report) prefillFigure(grids []setupGrid) *figure {
	f := &figure{Name: "prefill", Chart: chart.Chart{
		Title: "Prefill speed by context",
		X:     chart.Axis{Label: "context (tokens)", Scale: chart.Log}, Y: chart.Axis{Label: axisLabel(promptThroughput)},
	}}
	var contexts []float64
	var setups []*setup
	ownColours := len(r.setups) <= chart.SeriesCount && !slices.ContainsFunc(grids, func(g setupGrid) bool { return len(g.Concurrencies) > 1 })
	for _, g := range grids {
		for _, concurrency := range g.Concurrencies {
			key := seriesKey(g.label, len(f.Legend))
			if ownColours {
				key = seriesKey(g.label, g.index)
			} else if len(g.Concurrencies) > 1 {
				key.Label += " c=" + strconv.Itoa(concurrency)
			}
			curve := chart.Curve{Look: key.Look, Points: r.prefillPoints(g, concurrency, key.Label)}
			if len(curve.Points) == 0 || len(f.Legend) == chart.SeriesCount {
				continue
			}
			for _, point := range curve.Points {
				contexts = append(contexts, point.X)
			}
			f.Legend, setups = append(f.Legend, key), append(setups, g.setup)
			f.Add(curve)
		}
	}
	if len(contexts) < 2 {
		return nil
	}
	f.Subtitle, f.X.Ticks = about(setups...), ticksAt(contexts, func(context float64) string { return schema.FormatTokens(int(context)) })
	return f
}

func (r *report) prefillPoints(g setupGrid, concurrency int, label string) (points []chart.Point) {
	for _, context := range spread(g.Contexts, mostCurvePoints) {
		speed, _ := g.Cell(context, concurrency, promptThroughput)
		if speed == nil {
			continue
		}
		tip := lines(label, schema.FormatTokens(context)+" context", reading(promptThroughput, *speed))
		if ttft, _ := g.Cell(context, concurrency, medianTTFT); ttft != nil {
			tip = lines(tip, reading(medianTTFT, *ttft))
		}
		points = append(points, chart.Point{X: float64(context), Y: *speed, Hint: chart.Hint{Tip: tip, Link: r.runLink(g.newest()[0].RunID)}})
	}
	return points
}
