package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

// A breakdown gathers TTFTs by a trait of their requests.
type breakdown map[int]*group

// A group is requests that are alike.
type group struct {
	ttft, input         *ranking
	inputTokens, cached int
	isCounted           bool // the first pass is over
}

func (b breakdown) add(key int, request *schema.Request) {
	g := b[key]
	if g == nil {
		g = &group{ttft: newRanking(50), input: newRanking(50)}
		b[key] = g
	}
	g.ttft.add(*request.TTFT)
	if request.InputTokens != nil {
		g.input.add(float64(*request.InputTokens))
	}
	if g.isCounted {
		return
	}
	if request.InputTokens != nil {
		g.inputTokens += *request.InputTokens
	}
	if request.CachedTokens != nil {
		g.cached += *request.CachedTokens
	}
}

func (b breakdown) beginSecondPass() {
	for _, g := range b {
		g.ttft.beginSecondPass()
		g.input.beginSecondPass()
		g.isCounted = true
	}
}

// Prompts within a factor of √2 of each other are one point of the chart.
const groupsPerDoubling = 2

func (s *sample) addToBreakdowns(request *schema.Request) {
	if request.TTFT == nil {
		return
	}
	if request.Turn != nil {
		s.byTurn.add(*request.Turn, request)
	}
	if request.InputTokens != nil && *request.InputTokens > 0 {
		s.byLength.add(int(groupsPerDoubling*math.Log2(float64(*request.InputTokens))), request)
	}
}

func median(r *ranking) float64 { return r.values()[0] }

// describe is the tip of a group's point.
func (g *group) describe(series, about string) string {
	prompts := ""
	if g.input.count > 0 {
		prompts = "median prompt: " + view.OptionalInt(new(int(median(g.input)))) + " tokens"
	}
	hits := ""
	if g.cached > 0 {
		hits = "cache hits: " + view.Share(new(float64(g.cached)/float64(g.inputTokens)))
	}
	ttft := "TTFT p50: " + view.Millis(new(median(g.ttft)))
	return lines(series, about, ttft, prompts, hits, "of "+view.Count(g.ttft.count, "request"))
}

// A breakdownChart draws the median TTFT of each group.
type breakdownChart struct {
	name, title string
	x           chart.Axis
	fewest      int // groups that are worth a chart
	groups      func(*sample) breakdown
	place       func(key int, g *group) (x float64, about string)
}

var breakdownCharts = []breakdownChart{{
	name: "turns", title: "Time to first token by turn", x: chart.Axis{Label: "turn"}, fewest: 2,
	groups: func(s *sample) breakdown { return s.byTurn },
	place:  func(turn int, _ *group) (float64, string) { return float64(turn), fmt.Sprint("turn ", turn) },
}, {
	name: "lengths", title: "Time to first token by prompt length", fewest: 3,
	x:      chart.Axis{Label: "prompt tokens (log scale)", Scale: chart.Log},
	groups: func(s *sample) breakdown { return s.byLength },
	place:  func(_ int, g *group) (float64, string) { return median(g.input), "" },
}}

func breakdownFigures(samples []*sample) (figures []*figure) {
	for _, c := range breakdownCharts {
		if f := c.figure(samples); f != nil {
			figures = append(figures, f)
		}
	}
	return figures
}

// figure is nil where no sample has enough groups.
func (c breakdownChart) figure(samples []*sample) *figure {
	f := &figure{Name: c.name, Chart: chart.Chart{
		Title: c.title, Height: 280, X: c.x, Y: chart.Axis{Label: "TTFT p50 (ms)"},
	}}
	var shown []*sample
	var places, values []float64
	for _, s := range samples {
		groups := c.groups(s)
		if len(groups) < c.fewest {
			continue
		}
		curve := chart.Curve{Look: s.Look}
		for _, key := range spread(slices.Sorted(maps.Keys(groups)), mostCurvePoints) {
			x, about := c.place(key, groups[key])
			point := chart.Point{X: x, Y: median(groups[key].ttft)}
			point.Tip = groups[key].describe(s.Label, about)
			curve.Points = append(curve.Points, point)
			places = append(places, point.X)
			values = append(values, point.Y)
		}
		f.Add(curve)
		f.Legend = append(f.Legend, s.Key)
		shown = append(shown, s)
	}
	if len(shown) == 0 {
		return nil
	}
	f.describeSamples(shown)
	if c.x.Scale != chart.Log {
		f.X.Ticks = ticksAt(places, func(turn float64) string { return strconv.Itoa(int(turn)) })
	}
	if isWideRange(values) {
		f.Y = chart.Axis{Label: "TTFT p50 (ms, log scale)", Scale: chart.Log}
	}
	return f
}

// cacheTiles has a tile where a row knows both its hit rate and the ideal one.
func cacheTiles(row *schema.Result) []tile {
	if row.PrefixHitRate == nil || row.IdealHitRate == nil {
		return nil
	}
	return []tile{{
		Label: "Prefix cache hits", Value: view.Share(row.PrefixHitRate),
		Detail: lines("of an ideal "+view.Share(row.IdealHitRate), "at "+row.Label()),
	}}
}
