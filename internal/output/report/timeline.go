package report

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"perfdb/internal/output/chart"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

// A timeline lays a run's points end to end, without the pauses between them.
type timeline struct {
	passes []*pass
	byKey  map[[2]int]*pass
}

// A pass is one repeat of one point. Its times are seconds from its own start.
type pass struct {
	row          *schema.Result
	starts, ends []float64
	samples      []schema.Sample
	offset, span float64
}

func (p *pass) point(at, value float64) chart.Point {
	return chart.Point{X: p.offset + at, Y: value, Hint: chart.Hint{Tip: p.row.Label()}}
}

const (
	timelineSteps  = 600
	timelineTips   = 60
	mostPassLabels = 30
)

func newTimeline(run []schema.Result, only string) *timeline {
	t := &timeline{byKey: map[[2]int]*pass{}}
	for i := range run {
		if row := &run[i]; only == "" || row.Label() == only {
			t.passes = append(t.passes, &pass{row: row})
			t.byKey[[2]int{row.Point, row.Repeat}] = t.passes[len(t.passes)-1]
		}
	}
	slices.SortStableFunc(t.passes, func(a, b *pass) int { return cmp.Compare(a.row.Repeat, b.row.Repeat) })
	return t
}

func (t *timeline) addRequest(request *schema.Request) {
	if p := t.byKey[[2]int{request.Point, request.Repeat}]; p != nil && request.StartMS != nil && request.E2E != nil {
		end := (*request.StartMS + *request.E2E) / 1000
		p.starts = append(p.starts, *request.StartMS/1000)
		p.ends = append(p.ends, end)
		p.span = max(p.span, end)
	}
}

func (t *timeline) addSamples(samples ...schema.Sample) error {
	for _, sample := range samples {
		if p := t.byKey[[2]int{sample.Point, sample.Repeat}]; p != nil && sample.ElapsedS >= 0 {
			p.samples = append(p.samples, sample)
			p.span = max(p.span, sample.ElapsedS)
		}
	}
	return nil
}

func (t *timeline) figures() (figures []*figure) {
	t.passes = slices.DeleteFunc(t.passes, func(p *pass) bool { return p.span == 0 })
	total := 0.0
	for _, p := range t.passes {
		p.offset = total
		total += p.span
	}
	if total == 0 {
		return nil
	}
	running := t.sampled(func(s schema.Sample) *float64 { return asFloat(s.Running) })
	waiting := t.sampled(func(s schema.Sample) *float64 { return asFloat(s.Waiting) })
	load := t.figure("timeline", "Active requests and the queue", "requests", total)
	addTrace(load, "open at the client", "", chart.Muted, true, t.open(total))
	addTrace(load, "running on the server", "", chart.Series(0), false, running)
	addTrace(load, "waiting in its queue", "", chart.Series(1), false, waiting)
	cache := t.figure("kv", "KV cache use", "KV cache in use (%)", total)
	addTrace(cache, "KV cache in use", "%", chart.Series(2), true, t.sampled(func(s schema.Sample) *float64 {
		if s.KVUsage == nil {
			return nil
		}
		return new(100 * *s.KVUsage)
	}))
	figures = slices.DeleteFunc([]*figure{load, cache, t.power(total)}, func(f *figure) bool { return len(f.Legend) == 0 })
	cache.Legend = nil
	cache.Height = 200
	return figures
}

func asFloat(n *int) *float64 {
	if n == nil {
		return nil
	}
	return new(float64(*n))
}

func (t *timeline) figure(name, title, unit string, total float64) *figure {
	f := &figure{Name: name, Wide: true, Chart: chart.Chart{
		Title: title, Height: 270,
		X: chart.Axis{Label: "time under load (s)", Scale: chart.Tight}, Y: chart.Axis{Label: unit, Scale: chart.Roomy},
	}}
	f.Add(chart.Rule{At: total, Vertical: true, Ink: chart.Grid, Line: chart.Thin})
	for _, p := range t.passes {
		if len(t.passes) <= mostPassLabels {
			f.Add(chart.Stretch{
				From: p.offset, To: p.offset + p.span,
				Label: p.row.Label(), Brief: p.row.LoadLabel(),
			})
		}
	}
	return f
}

// open counts the client's requests in the middle of each of many equal steps.
func (t *timeline) open(total float64) (points []chart.Point) {
	for _, p := range t.passes {
		slices.Sort(p.starts)
		slices.Sort(p.ends)
		steps := max(int(timelineSteps*p.span/total), 1)
		for step := 0; step < steps && len(p.starts) > 0; step++ {
			at := p.span * (float64(step) + 0.5) / float64(steps)
			open := sort.SearchFloat64s(p.starts, at) - sort.SearchFloat64s(p.ends, at)
			points = append(points, p.point(at, float64(open)))
		}
	}
	return points
}

func (t *timeline) sampled(value func(schema.Sample) *float64) (points []chart.Point) {
	for _, p := range t.passes {
		for _, sample := range p.samples {
			if y := value(sample); y != nil {
				points = append(points, p.point(sample.ElapsedS, *y))
			}
		}
	}
	return points
}

// addTrace draws points whose tips name their workload, and completes some of those tips.
func addTrace(f *figure, label, unit string, ink chart.Ink, filled bool, points []chart.Point) {
	if len(points) < 2 {
		return
	}
	stride := len(points)/timelineTips + 1
	for i := range points {
		p := &points[i]
		value := fmt.Sprintf("%.0f", p.Y)
		if unit != "" {
			value = view.Number(p.Y) + unit
		}
		p.Tip = lines(label+": "+value, p.Tip, "after "+view.Number(p.X)+" s")
		if i%stride != 0 {
			p.Tip = ""
		}
	}
	curve := chart.Curve{Look: chart.Look{Ink: ink, Shape: chart.NoShape}, Points: points, Filled: filled}
	if ink == chart.Muted {
		curve.Line = chart.Thin
	}
	f.Add(curve)
	f.Legend = append(f.Legend, chart.Key{Label: label, Look: curve.Look})
}
