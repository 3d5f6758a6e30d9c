package web

import (
	"cmp"
	"math"
	"slices"

	"perfdb/internal/judge"
	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/internal/plan/spec"
	"perfdb/schema"
)

const mostLatencyPanels = 2

func (r *report) latencySection(panels []panel) *section {
	s := &section{ID: "latency", Title: "Latency against load"}
	count := 0
	for _, p := range panels {
		loaded := slices.DeleteFunc(slices.Clone(p), func(s sweep) bool { return load(s.points[0]) == 0 })
		for _, alike := range view.Grouped(loaded, sweep.loadKind) {
			if !slices.ContainsFunc(alike, func(s sweep) bool { return len(s.points) > 1 }) {
				continue
			}
			if count++; count <= mostLatencyPanels {
				s.noteLeftOut(chart.SeriesCount, len(alike), "curves at "+panel(alike).subtitle())
				s.Figures = append(s.Figures, r.latencyFigures(first(alike, chart.SeriesCount))...)
			}
		}
	}
	s.noteThinned(panels)
	s.noteLeftOut(mostLatencyPanels, count, "models and workloads")
	return s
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

// slo returns the limits on latency that were asked for, or else that the setups were measured with.
func (r *report) slo(setups []*setup) []schema.Rule {
	rules := slices.Clone(r.SLO)
	for _, s := range setups {
		if len(r.SLO) == 0 {
			own := spec.SLOOf(s.newest()[0])
			rules = append(rules, slices.DeleteFunc(own, func(rule schema.Rule) bool { return slices.Contains(rules, rule) })...)
		}
	}
	return slices.DeleteFunc(rules, func(rule schema.Rule) bool { return !rule.Metric.IsLatency() })
}

// latencyFigures draws the SLO's metrics, and a TTFT and a TPOT where it has none.
func (r *report) latencyFigures(p panel) (figures []*figure) {
	rules := r.slo(p.setups())
	var metrics []schema.Metric
	for _, rule := range rules {
		if !slices.Contains(metrics, rule.Metric) {
			metrics = append(metrics, rule.Metric)
		}
	}
	for family, choices := range map[string][]string{schema.FamilyTTFT: {"p99", "p50", "mean"}, schema.FamilyTPOT: {"p50", "mean"}} {
		if slices.ContainsFunc(metrics, func(m schema.Metric) bool { return m.Family == family }) {
			continue
		}
		var fullest schema.Metric
		most := 0
		for _, statistic := range choices {
			metric, _ := schema.MetricOf(family, statistic) // each is in the catalogue
			if p.having(metric).pointCount() > most {
				fullest, most = metric, p.having(metric).pointCount()
			}
		}
		if most > 0 {
			metrics = append(metrics, fullest)
		}
	}
	order := schema.Metrics()
	slices.SortFunc(metrics, func(a, b schema.Metric) int { return cmp.Compare(slices.Index(order, a), slices.Index(order, b)) })
	for _, metric := range metrics {
		if measured := p.having(metric); measured.pointCount() > 1 {
			figures = append(figures, r.latencyFigure(measured, metric, rules))
		}
	}
	return figures
}

func (r *report) latencyFigure(p panel, metric schema.Metric, rules []schema.Rule) *figure {
	f := &figure{Name: "latency", Chart: chart.Chart{
		Title: metric.Label + " against load", Subtitle: p.subtitle(), Legend: p.keys(),
		X: chart.Axis{Label: "concurrency (requests at once)", Scale: chart.Log}, Y: chart.Axis{Label: axisLabel(metric)},
	}}
	var loads, values []float64
	for _, rule := range rules {
		if rule.Metric == metric {
			f.Add(chart.Rule{At: rule.Bound, Ink: chart.Bad, Line: chart.Dashed, Label: "SLO " + view.Millis(&rule.Bound)})
			values = append(values, rule.Bound)
		}
	}
	for i, s := range p {
		curve := chart.Curve{Look: f.Legend[i].Look}
		for _, point := range spread(s.points, mostCurvePoints) {
			x, y := load(point), *point.Center(metric)
			curve.Points = append(curve.Points, chart.Point{X: x, Y: y, Hint: r.pointHint(f.Legend[i].Label, s, point, metric, outputThroughput)})
			loads, values = append(loads, x), append(values, y)
		}
		f.Add(curve)
	}
	if p[0].open {
		f.X = chart.Axis{Label: "offered load (req/s)"}
	} else {
		f.X.Ticks = ticksAt(loads, func(load float64) string { return view.OptionalInt(new(int(load))) })
	}
	if isWideRange(values) {
		f.Y = chart.Axis{Label: metric.Label + " (ms, log scale)", Scale: chart.Log}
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
