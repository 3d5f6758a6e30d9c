package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

const (
	mostFrontiers      = 6
	mostCurvePoints    = 32
	mostLabelledPoints = 30
	mostGreyPoints     = 200
)

func frontierSection(panels []panel, setups setupList) *section {
	s := &section{ID: "frontier", Title: "Throughput against speed per user"}
	var drawable []panel
	for _, p := range panels {
		if p = p.having(userSpeed, outputThroughput); p.hasSeveralPlaces() {
			drawable = append(drawable, p)
		}
	}
	slices.SortStableFunc(drawable, func(a, b panel) int { return cmp.Compare(b.worth(), a.worth()) })
	for _, p := range view.First(drawable, mostFrontiers) {
		if p.worth() > nothingToCompare || drawable[0].worth() == nothingToCompare {
			s.Figures = append(s.Figures, frontierFigure(p))
		}
	}
	if len(setups.current()) < len(setups) {
		s.Notes = append(s.Notes,
			"Of a name and config that ran on several versions of the software, this shows the newest.")
	}
	s.noteThinned(panels)
	s.noteLeftOut(len(s.Figures), len(drawable), "models and workloads")
	return s
}

func (s *section) noteThinned(panels []panel) {
	if slices.ContainsFunc(slices.Concat(panels...), func(s sweep) bool { return len(s.points) > mostCurvePoints }) {
		s.Notes = append(s.Notes,
			fmt.Sprintf("A curve shows at most %d of its points, evenly spread.", mostCurvePoints))
	}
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

// hasSeveralPlaces reports whether a frontier would show more than one point. A result that
// was imported from two files is one.
func (p panel) hasSeveralPlaces() bool {
	places := map[string]bool{}
	for _, s := range p {
		for _, point := range s.points {
			places[view.Optional(point.Center(userSpeed))+" "+view.Optional(point.Center(outputThroughput))] = true
			if len(places) > 1 {
				return true
			}
		}
	}
	return false
}

// A tradeoff is a panel's points as speed per user and a throughput.
type tradeoff struct {
	throughput schema.Metric
	best       [][2]float64
}

func (t tradeoff) place(point judge.Profile) [2]float64 {
	return [2]float64{*point.Center(userSpeed), *point.Center(t.throughput)}
}

func (t tradeoff) isBest(point judge.Profile) bool {
	speed, throughput := point.Center(userSpeed), point.Center(t.throughput)
	return speed != nil && throughput != nil && slices.Contains(t.best, [2]float64{*speed, *throughput})
}

func newTradeoff(p panel) tradeoff {
	t := tradeoff{throughput: outputPerGPU}
	if p.having(outputPerGPU).pointCount() < p.pointCount() {
		t.throughput = outputThroughput
	}
	if !p.hasOneLength() { // other lengths are other work, and beat nothing
		return t
	}
	var all [][2]float64
	for _, s := range p {
		if s.hasBrokenAnswers() {
			continue
		}
		for _, point := range s.points {
			all = append(all, t.place(point))
		}
	}
	t.best = judge.Frontier(all)
	return t
}

func (t tradeoff) point(label string, s sweep, point judge.Profile) chart.Point {
	at := t.place(point)
	return chart.Point{
		X: at[0], Y: at[1], Ring: t.isBest(point),
		Hint: s.hint(label, point, t.throughput, userSpeed, outputThroughput, medianTTFT, tailTTFT),
	}
}

func frontierFigure(p panel) *figure {
	t := newTradeoff(p)
	coloured := p.coloured()
	rest := p[len(coloured):]
	f := &figure{Name: "frontier", Chart: chart.Chart{
		Title: capitalized(t.throughput.Label) + " against speed per user", Legend: coloured.keys(),
		X: chart.Axis{Label: axisLabel(userSpeed), Scale: chart.Linear}, Y: chart.Axis{Label: axisLabel(t.throughput)},
	}}
	f.describe(p.subject(), p.title())
	glow := chart.Curve{Look: chart.Look{Ink: chart.Muted, Line: chart.Glow, Hollow: true}}
	for _, at := range t.best {
		glow.Points = append(glow.Points, chart.Point{X: at[0], Y: at[1]})
	}
	grey := t.greyCurve(rest)
	f.Add(glow, grey)
	for i, s := range slices.Backward(coloured) {
		curve := chart.Curve{Look: f.Legend[i].Look}
		for _, point := range spread(s.points, mostCurvePoints) {
			drawn := t.point(f.Legend[i].Label, s, point)
			if drawn.Ring || p.pointCount() <= mostLabelledPoints {
				drawn.Label = point.LoadLabel()
			}
			curve.Points = append(curve.Points, drawn)
		}
		f.Add(curve)
	}
	if len(rest) > 0 {
		f.Legend = append(f.Legend, chart.Key{Label: greyLabel(len(grey.Points), rest), Look: grey.Look})
	}
	if len(t.best) > 0 {
		f.Legend = append(f.Legend, chart.Key{Label: "frontier", Look: glow.Look})
	}
	return f
}

// greyCurve has the points of the sweeps for which no colour is left.
func (t tradeoff) greyCurve(rest panel) chart.Curve {
	grey := chart.Curve{Look: chart.Look{Ink: chart.Faint, Line: chart.NoLine}}
	for _, s := range rest {
		for _, point := range s.points {
			if len(grey.Points) < mostGreyPoints || t.isBest(point) {
				grey.Points = append(grey.Points, t.point(s.label, s, point))
			}
		}
	}
	return grey
}

func greyLabel(drawn int, rest panel) string {
	if all := rest.pointCount(); drawn < all {
		return view.OptionalInt(&drawn) + " of " + view.Count(all, "other point")
	}
	return view.Count(len(rest), "other curve")
}

func (s sweep) hint(label string, point judge.Profile, metrics ...schema.Metric) chart.Hint {
	if label == s.lengths() {
		label = s.label
	} else if detail, isBrief := strings.CutPrefix(label, s.legend); isBrief && !strings.HasPrefix(label, s.label) {
		label = s.label + detail
	}
	tip := lines(label, dotted(point.Label(), view.Hardware(s.newest()[0].Setup), s.newest()[0].Quantization))
	for i, metric := range metrics {
		if value := point.Center(metric); value != nil && !slices.Contains(metrics[:i], metric) {
			tip = lines(tip, reading(metric, *value))
		}
	}
	return chart.Hint{Tip: lines(tip, meanOf(point)), Link: s.runPath.link(point.Newest().RunID)}
}

func reading(metric schema.Metric, value float64) string {
	return cmp.Or(metric.Label, metric.Name) + ": " + strings.TrimSpace(view.Number(value)+" "+metric.Unit)
}
