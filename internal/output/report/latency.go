package report

import (
	"cmp"
	"math"
	"slices"

	"perfdb/internal/judge"
	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

const mostLatencyPanels = 2

func latencySection(panels []panel, o Options) *section {
	s := &section{ID: "latency", Title: "Latency against load"}
	sweeps := loadSweeps(panels)
	for _, all := range view.First(sweeps, mostLatencyPanels) {
		shown := all.coloured()
		s.noteLeftOut(len(shown), len(all), "curves at "+dotted(all.title(), all.subject().text))
		s.Figures = append(s.Figures, latencyFigures(shown, latencyLimits(shown.setups(), o))...)
	}
	s.noteThinned(panels)
	s.noteLeftOut(mostLatencyPanels, len(sweeps), "models and workloads")
	return s
}

// loadSweeps splits the panels by their kind of load, and keeps those that have a curve.
func loadSweeps(panels []panel) (sweeps []panel) {
	for _, p := range panels {
		loaded := view.Filter(p, func(s sweep) bool { return load(s.points[0]) > 0 })
		for _, alike := range view.Grouped(loaded, sweep.loadKind) {
			if panel(alike).worth() >= curveOfOneSetup {
				sweeps = append(sweeps, alike)
			}
		}
	}
	return sweeps
}

// load is 0 where it is unknown.
func load(point judge.Profile) float64 {
	switch {
	case point.Rate != nil && !math.IsInf(*point.Rate, 0):
		return *point.Rate
	case point.Rate == nil && point.Concurrency != nil:
		return float64(*point.Concurrency)
	}
	return 0
}

// latencyLimits returns those that were asked for, or else those that the setups were measured with.
func latencyLimits(setups []*setup, o Options) []schema.Rule {
	rules := o.SLO
	if len(rules) == 0 {
		for _, s := range setups {
			isNew := func(rule schema.Rule) bool { return !slices.Contains(rules, rule) }
			rules = append(rules, view.Filter(o.Specs.SLO(s.newest()[0]), isNew)...)
		}
	}
	return view.Filter(rules, func(rule schema.Rule) bool { return rule.Metric.IsLatency() })
}

// The metrics to draw of a family that the SLO says nothing of, the preferred first.
var usualLatencies = [][]schema.Metric{
	{tailTTFT, medianTTFT, metricNamed("ttft_mean_ms")},
	{metricNamed("later_turn_ttft_p50_ms")},
	{metricNamed("tpot_p50_ms"), metricNamed("tpot_mean_ms")},
}

// latencyFigures draws the SLO's metrics, and a TTFT and a TPOT where it has none.
func latencyFigures(p panel, rules []schema.Rule) []*figure {
	var drawn []schema.Metric
	for _, rule := range rules {
		drawn = append(drawn, rule.Metric)
	}
	for _, choices := range usualLatencies {
		if slices.ContainsFunc(drawn, func(m schema.Metric) bool { return m.Family == choices[0].Family }) {
			continue
		}
		fullest := slices.MaxFunc(choices, func(a, b schema.Metric) int {
			return cmp.Compare(p.having(a).pointCount(), p.having(b).pointCount())
		})
		drawn = append(drawn, fullest)
	}
	var figures []*figure
	for _, metric := range schema.Metrics() {
		if !slices.Contains(drawn, metric) {
			continue
		}
		if measured := p.having(metric); measured.worth() >= curveOfOneSetup {
			figures = append(figures, loadFigure("latency", measured, metric, rules))
		}
	}
	return figures
}

// loadFigure draws a metric against the load, with the rules that limit it.
func loadFigure(name string, p panel, metric schema.Metric, rules []schema.Rule) *figure {
	f := &figure{Name: name, Chart: chart.Chart{
		Title: capitalized(metric.Label) + " against load", Legend: p.keys(),
		X: chart.Axis{Label: "concurrency (requests at once)", Scale: chart.Log},
		Y: chart.Axis{Label: axisLabel(metric)},
	}}
	f.describe(p.subject(), p.title())
	var loads, values []float64
	for _, rule := range rules {
		if rule.Metric == metric {
			label := "SLO " + view.Millis(&rule.Bound)
			f.Add(chart.Rule{At: rule.Bound, Ink: chart.Bad, Line: chart.Dashed, Label: label})
			values = append(values, rule.Bound)
		}
	}
	for i, s := range p {
		curve := chart.Curve{Look: f.Legend[i].Look}
		for _, point := range spread(s.points, mostCurvePoints) {
			x, y := load(point), *point.Center(metric)
			hint := s.hint(f.Legend[i].Label, point, metric, outputThroughput)
			curve.Points = append(curve.Points, chart.Point{X: x, Y: y, Hint: hint})
			loads, values = append(loads, x), append(values, y)
		}
		f.Add(curve)
	}
	workload := p[0].points[0].Workload
	if workload.HasTurns() {
		f.X.Label = "concurrency (conversations at once)"
	}
	if p[0].open {
		f.X = chart.Axis{Label: "offered load (" + view.RateUnit(workload) + ")"}
	} else {
		f.X.Ticks = ticksAt(loads, func(load float64) string { return view.OptionalInt(new(int(load))) })
	}
	if isWideRange(values) {
		f.Y = chart.Axis{Label: metric.Label + " (" + metric.Unit + ", log scale)", Scale: chart.Log}
	}
	return f
}

func isWideRange(values []float64) bool {
	return slices.Min(values) > 0 && slices.Max(values) > 20*slices.Min(values)
}

func ticksAt(values []float64, label func(float64) string) []chart.Tick {
	var ticks []chart.Tick
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		ticks = append(ticks, chart.Tick{Value: value, Label: label(value)})
	}
	return ticks
}
