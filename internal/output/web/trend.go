package web

import (
	"fmt"
	"html"
	"html/template"
	"math"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/output/view"
)

// A trend is drawn on a grid of this size, which CSS stretches. It has no axes and no
// text, so it needs none of package chart's layout, which would take too long for hundreds.
const (
	trendWidth  = 1000
	trendHeight = 100
	// So many failing runs have a mark of their own, the newest first.
	mostTrendMarks = 30
	// In a trend this short, every run has one.
	shortTrend = 6
)

// A trendScale places a trend's runs evenly from left to right.
type trendScale struct {
	runs      int
	low, high float64
}

func newTrendScale(runs []judge.TrendRun) trendScale {
	s := trendScale{runs: len(runs), low: math.Inf(1), high: math.Inf(-1)}
	for _, run := range runs {
		if run.Value != nil {
			s.low, s.high = min(s.low, *run.Value), max(s.high, *run.Value)
		}
		if run.Limit != nil {
			s.low, s.high = min(s.low, run.Limit.Value()), max(s.high, run.Limit.Value())
		}
	}
	// At least a tenth of the level, so that a steady series looks steady.
	middle := (s.low + s.high) / 2
	s.low, s.high = min(s.low, 0.95*middle), max(s.high, 1.05*middle)
	return s
}

// x is the middle of a run's share of the width, for a whole place.
func (s trendScale) x(place float64) int { return int(trendWidth * (place + 0.5) / float64(s.runs)) }

func (s trendScale) y(value float64) int {
	if s.high <= s.low { // every value is zero
		return trendHeight / 2
	}
	const margin = 10
	return int(margin + (trendHeight-2*margin)*(s.high-value)/(s.high-s.low))
}

// values is the line through the runs, with a gap where one lacks the value.
func (s trendScale) values(runs []judge.TrendRun) string {
	var path strings.Builder
	for i, run := range runs {
		switch {
		case run.Value == nil:
		case i > 0 && runs[i-1].Value != nil:
			fmt.Fprintf(&path, "L%d %d", s.x(float64(i)), s.y(*run.Value))
		default:
			fmt.Fprintf(&path, "M%d %dh0", s.x(float64(i)), s.y(*run.Value))
		}
	}
	return path.String()
}

// limits is the steps of the limit that each run was held to.
func (s trendScale) limits(runs []judge.TrendRun) string {
	var path strings.Builder
	for i, run := range runs {
		if run.Limit == nil {
			continue
		}
		if i > 0 && runs[i-1].Limit != nil {
			fmt.Fprintf(&path, "V%d", s.y(run.Limit.Value()))
		} else {
			fmt.Fprintf(&path, "M%d %d", s.x(float64(i)-0.5), s.y(run.Limit.Value()))
		}
		fmt.Fprintf(&path, "H%d", s.x(float64(i)+0.5))
	}
	return path.String()
}

// mark is a run's dot, which lies on the bottom edge where the run lacks the value.
func (s trendScale) mark(trend judge.Trend, place int) string {
	run := trend.Runs[place]
	y := trendHeight - 4
	if run.Value != nil {
		y = s.y(*run.Value)
	}
	class := string(run.State)
	if run.Accepted {
		class = "accepted"
	}
	return fmt.Sprintf(`<a href="/runs/%s" tabindex="-1"><title>%s</title><path class="dot %s" d="M%d %dh0"/></a>`,
		html.EscapeString(run.Head.RunID), html.EscapeString(runTip(trend.Metric, run)), class, s.x(float64(place)), y)
}

// trendChart draws a series' runs and their limit, and shades it from the first bad run on.
func trendChart(trend judge.Trend, status *judge.Status) template.HTML {
	scale := newTrendScale(trend.Runs)
	var failing, marks strings.Builder
	for place, run := range trend.Runs {
		if status.FirstBadRunID != nil && run.Head.RunID == *status.FirstBadRunID {
			from := scale.x(float64(place) - 0.5)
			fmt.Fprintf(&failing, `<path class="failing" d="M%d 0H%d V%d H%[1]dz"/><path class="onset" d="M%[1]d 0V%[3]d"/>`,
				from, trendWidth, trendHeight)
		}
		isFailing := failing.Len() > 0 && len(trend.Runs)-place <= mostTrendMarks
		if run.Accepted || isFailing || run.Head.RunID == status.RunID || len(trend.Runs) <= shortTrend {
			marks.WriteString(scale.mark(trend, place))
		}
	}
	label := fmt.Sprintf("%s over the last %s", trend.Metric.Label, view.Count(len(trend.Runs), "run"))
	return template.HTML(fmt.Sprintf(
		`<svg class="trend" viewBox="0 0 %d %d" preserveAspectRatio="none" role="img" aria-label="%s">`+
			`%s<path class="limit" d="%s"/><path class="values" d="%s"/>%s</svg>`,
		trendWidth, trendHeight, html.EscapeString(label),
		failing.String(), scale.limits(trend.Runs), scale.values(trend.Runs), marks.String()))
}
