package web

import (
	"cmp"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/render"
	"perfdb/internal/web/chart"
	"perfdb/schema"
)

const (
	mostFrontiers   = 6
	mostCurvePoints = 32
	mostGreyPoints  = 200
)

func (r *report) frontierSection(panels []panel) *section {
	s := &section{ID: "frontier", Title: "Throughput against speed per user"}
	count := 0
	for _, p := range panels {
		if p = p.having(userSpeed, outputThroughput); p.pointCount() < 2 {
			continue
		}
		if count++; count <= mostFrontiers {
			s.Figures = append(s.Figures, r.frontierFigure(p))
		}
	}
	if len(r.current()) < len(r.setups) {
		s.Notes = append(s.Notes, "Of a name and config that ran on several versions of the software, this shows the newest.")
	}
	s.noteLeftOut(mostFrontiers, count, "models and workloads")
	return s
}

// having keeps the points with all of these metrics.
func (p panel) having(metrics ...schema.Metric) panel {
	var kept panel
	for _, s := range p {
		s.points = slices.DeleteFunc(slices.Clone(s.points), func(point judge.Profile) bool {
			return slices.ContainsFunc(metrics, func(metric schema.Metric) bool { return point.Center(metric) == nil })
		})
		if len(s.points) > 0 {
			kept = append(kept, s)
		}
	}
	return kept
}

func (r *report) frontierFigure(p panel) *figure {
	metric, title := outputPerGPU, "Output per GPU against speed per user"
	if p.having(metric).pointCount() < p.pointCount() {
		metric, title = outputThroughput, "Output against speed per user"
	}
	f := &figure{Name: "frontier", Chart: chart.Chart{
		Title: title, Subtitle: p.subtitle(), X: chart.Axis{Label: axisLabel(userSpeed), Scale: chart.Linear}, Y: chart.Axis{Label: axisLabel(metric)},
	}}
	place := func(point judge.Profile) [2]float64 {
		return [2]float64{*point.Center(userSpeed), *point.Center(metric)}
	}
	var best [][2]float64
	if p.hasOneLength() { // other lengths are other work, and beat nothing
		best = p.frontier(place)
		glow := chart.Curve{Look: chart.Look{Ink: chart.Muted, Line: chart.Glow}}
		for _, at := range best {
			glow.Points = append(glow.Points, chart.Point{X: at[0], Y: at[1]})
		}
		f.Add(glow)
	}
	isBest := func(point judge.Profile) bool { return slices.Contains(best, place(point)) }
	coloured, rest := p.split(isBest)
	draw := func(s sweep, label string, point judge.Profile) chart.Point {
		at := place(point)
		return chart.Point{X: at[0], Y: at[1], Ring: isBest(point), Hint: r.pointHint(label, s, point, metric, userSpeed, outputThroughput, medianTTFT, tailTTFT)}
	}
	grey := chart.Curve{Look: chart.Look{Ink: chart.Faint, Line: chart.NoLine}}
	for _, s := range rest {
		for _, point := range s.points {
			if len(grey.Points) < mostGreyPoints || isBest(point) {
				grey.Points = append(grey.Points, draw(s, s.label, point))
			}
		}
	}
	f.Add(grey)
	f.Legend = coloured.keys()
	for i, s := range slices.Backward(coloured) {
		curve := chart.Curve{Look: f.Legend[i].Look}
		for _, point := range spread(s.points, mostCurvePoints) {
			drawn := draw(s, f.Legend[i].Label, point)
			if drawn.Ring || p.pointCount() <= 30 {
				drawn.Label = loadLabel(point.Workload)
			}
			curve.Points = append(curve.Points, drawn)
		}
		f.Add(curve)
	}
	if len(rest) > 0 {
		f.Legend = append(f.Legend, chart.Key{Label: greyLabel(len(grey.Points), rest), Look: grey.Look})
	}
	if len(best) > 0 {
		f.Legend = append(f.Legend, chart.Key{Label: "frontier", Look: chart.Look{Ink: chart.Muted, Line: chart.Glow, Hollow: true}})
	}
	return f
}

func greyLabel(drawn int, rest panel) string {
	if all := rest.pointCount(); drawn < all {
		return render.OptionalInt(&drawn) + " of " + render.Count(all, "other point")
	}
	return render.Count(len(rest), "other curve")
}

func (p panel) frontier(place func(judge.Profile) [2]float64) [][2]float64 {
	var all [][2]float64
	for _, s := range p {
		for _, point := range s.points {
			all = append(all, place(point))
		}
	}
	return judge.Frontier(all)
}

// split gives the colours to the sweeps that have a notable point, and then to the first.
func (p panel) split(notable func(judge.Profile) bool) (coloured, rest panel) {
	if len(p) <= chart.SeriesCount {
		return p, nil
	}
	for _, s := range p {
		if slices.ContainsFunc(s.points, notable) {
			coloured = append(coloured, s)
		} else {
			rest = append(rest, s)
		}
	}
	all := append(coloured, rest...) //nolint:gocritic // coloured is cut from it again
	return all[:chart.SeriesCount], all[chart.SeriesCount:]
}

func (r *report) pointHint(label string, s sweep, point judge.Profile, metrics ...schema.Metric) chart.Hint {
	if label == s.lengths() {
		label = s.label
	}
	tip := lines(label, joinKnown(" · ", point.Label(), render.Hardware(s.newest()[0].Setup), s.newest()[0].Quantization))
	for i, metric := range metrics {
		if value := point.Center(metric); value != nil && !slices.Contains(metrics[:i], metric) {
			tip = lines(tip, reading(metric, *value))
		}
	}
	if launches := point.Launches(); launches > 1 {
		tip = lines(tip, "geometric mean of "+render.Count(launches, "launch"))
	}
	return chart.Hint{Tip: tip, Link: r.runLink(point.Newest().RunID)}
}

func reading(metric schema.Metric, value float64) string {
	return cmp.Or(metric.Label, metric.Name) + ": " + strings.TrimSpace(render.Number(value)+" "+metric.Unit)
}
