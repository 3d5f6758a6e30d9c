package report

import (
	"math"
	"slices"

	"perfdb/internal/judge"
	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

var (
	tokenEnergy = metricNamed(schema.MetricEnergy)
	gpuPower    = metricNamed("gpu_power_w")
)

// energySection draws what a token costs at each load, and the power that the GPUs drew.
func energySection(panels []panel) *section {
	s := &section{ID: "energy", Title: "Energy against load"}
	var metered []panel
	for _, p := range panels {
		metered = append(metered, p.having(tokenEnergy, gpuPower))
	}
	sweeps := loadSweeps(metered)
	for _, p := range view.First(sweeps, mostLatencyPanels) {
		s.Figures = append(s.Figures,
			loadFigure("energy", p.coloured(), tokenEnergy, nil), loadFigure("energy", p.coloured(), gpuPower, nil))
	}
	s.noteLeftOut(mostLatencyPanels, len(sweeps), "models and workloads")
	return s
}

// energyTiles has a tile where a point's energy was measured.
func energyTiles(point judge.Profile) []tile {
	joules := point.Center(tokenEnergy)
	if joules == nil {
		return nil
	}
	power := ""
	if watts := point.Center(gpuPower); watts != nil {
		power = reading(gpuPower, *watts)
	}
	return []tile{{
		Label: capitalized(tokenEnergy.Label), Value: view.Number(*joules), Unit: tokenEnergy.Unit,
		Detail: lines("at "+point.Label(), power),
	}}
}

// power draws what the GPUs drew, and shades the times in which one of them was held back.
func (t *timeline) power() *figure {
	f := t.figure("power", "GPU power", "power of the GPUs in use (W)")
	f.Height = 220
	t.addTrace(f, "GPU power", " W", chart.Series(3), false, gpuWatts.take)
	if len(f.Legend) > 0 {
		t.shade(f, "throttled", chart.Bad, gpusThrottled)
		t.shade(f, "at the power cap", chart.Muted, gpusCapped)
	}
	return f
}

// shade covers the time up to each reading that counts any GPU. Samples without the count,
// which are the server's, end no stretch.
func (t *timeline) shade(f *figure, label string, ink chart.Ink, gpus gauge) {
	var bands []chart.Band
	for _, p := range t.passes {
		from := p.offset
		for _, reading := range gpus.take(p) {
			to := p.offset + reading.X
			switch last := len(bands) - 1; {
			case reading.Y == 0:
			case last >= 0 && bands[last].X1 == from:
				bands[last].X1 = to
			default:
				bands = append(bands, chart.Band{X0: from, X1: to, Y0: math.Inf(-1), Y1: math.Inf(1), Ink: ink})
			}
			from = to
		}
	}
	for _, band := range bands {
		f.Layers = slices.Insert(f.Layers, 0, chart.Layer(band))
	}
	if len(bands) > 0 {
		f.Legend = append(f.Legend, chart.Key{Label: label, Look: chart.Look{Ink: ink, Line: chart.Glow, Shape: chart.NoShape}})
	}
}
