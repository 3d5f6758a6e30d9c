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
	total  float64 // seconds
}

// A pass is one repeat of one point. Its times are seconds from its own start.
type pass struct {
	row          *schema.Result
	offset, span float64
	readings     [gaugeCount][]chart.XY

	hasRequests bool
	steps       []float64 // the times at which the client's requests are counted
	opened      []int     // how many more are open at each step than at the one before
}

// A gauge is a quantity that samples have.
type gauge int

const (
	runningRequests gauge = iota
	waitingRequests
	cachePercent
	gpuWatts
	gpusThrottled
	gpusCapped
	gaugeCount
)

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

// timeOf is nil for a request that is not on the timeline.
func (t *timeline) timeOf(request *schema.Request) (p *pass, start, end float64) {
	if request.StartMS == nil || request.E2E == nil {
		return nil, 0, 0
	}
	return t.byKey[[2]int{request.Point, request.Repeat}], *request.StartMS / 1000, (*request.StartMS + *request.E2E) / 1000
}

// extend takes each request before layOut.
func (t *timeline) extend(request *schema.Request) {
	if p, _, end := t.timeOf(request); p != nil {
		p.hasRequests = true
		p.span = max(p.span, end)
	}
}

func (t *timeline) addSamples(samples ...schema.Sample) error {
	for i := range samples {
		s := &samples[i]
		p := t.byKey[[2]int{s.Point, s.Repeat}]
		if p == nil || s.ElapsedS < 0 {
			continue
		}
		p.span = max(p.span, s.ElapsedS)
		addReading(&p.readings[runningRequests], s.ElapsedS, s.Running, 1)
		addReading(&p.readings[waitingRequests], s.ElapsedS, s.Waiting, 1)
		addReading(&p.readings[cachePercent], s.ElapsedS, s.KVUsage, 100)
		addReading(&p.readings[gpuWatts], s.ElapsedS, s.GPUPowerW, 1)
		addStretch(&p.readings[gpusThrottled], s.ElapsedS, s.GPUsThrottled)
		addStretch(&p.readings[gpusCapped], s.ElapsedS, s.GPUsPowerCapped)
	}
	return nil
}

func addReading[T int | float64](readings *[]chart.XY, at float64, value *T, scale float64) {
	if value != nil {
		*readings = append(*readings, chart.XY{X: at, Y: scale * float64(*value)})
	}
}

// addStretch keeps only the last of equal readings in a row.
func addStretch(readings *[]chart.XY, at float64, value *int) {
	if last := len(*readings) - 1; value != nil && last >= 0 && (*readings)[last].Y == float64(*value) {
		*readings = (*readings)[:last]
	}
	addReading(readings, at, value, 1)
}

// layOut places the passes, and cuts each into equal steps, in whose middles its requests are counted.
func (t *timeline) layOut() {
	t.passes = slices.DeleteFunc(t.passes, func(p *pass) bool { return p.span == 0 })
	for _, p := range t.passes {
		p.offset = t.total
		t.total += p.span
	}
	for _, p := range t.passes {
		steps := max(int(timelineSteps*p.span/t.total), 1)
		for step := 0; step < steps && p.hasRequests; step++ {
			p.steps = append(p.steps, p.span*(float64(step)+0.5)/float64(steps))
		}
		p.opened = make([]int, len(p.steps)+1)
	}
}

// count takes each request again, after layOut.
func (t *timeline) count(request *schema.Request) {
	if p, start, end := t.timeOf(request); p != nil && p.span > 0 {
		p.opened[p.stepAfter(start)]++
		p.opened[p.stepAfter(end)]--
	}
}

func (p *pass) stepAfter(at float64) int {
	return sort.Search(len(p.steps), func(step int) bool { return p.steps[step] > at })
}

// open is the client's requests at each step.
func (p *pass) open() (counts []chart.XY) {
	open := 0
	for step, at := range p.steps {
		open += p.opened[step]
		counts = append(counts, chart.XY{X: at, Y: float64(open)})
	}
	return counts
}

// take empties a pass of the readings, which may be many.
func (g gauge) take(p *pass) []chart.XY {
	readings := p.readings[g]
	p.readings[g] = nil
	return readings
}

func (t *timeline) figures() (figures []*figure) {
	if t.total == 0 {
		return nil
	}
	load := t.figure("timeline", "Active requests and the queue", "requests")
	t.addTrace(load, "open at the client", "", chart.Muted, true, (*pass).open)
	t.addTrace(load, "running on the server", "", chart.Series(0), false, runningRequests.take)
	t.addTrace(load, "waiting in its queue", "", chart.Series(1), false, waitingRequests.take)
	cache := t.figure("kv", "KV cache use", "KV cache in use (%)")
	t.addTrace(cache, "KV cache in use", "%", chart.Series(2), true, cachePercent.take)
	figures = slices.DeleteFunc([]*figure{load, cache, t.power()}, func(f *figure) bool { return len(f.Legend) == 0 })
	cache.Legend = nil
	cache.Height = 200
	return figures
}

func (t *timeline) figure(name, title, unit string) *figure {
	f := &figure{Name: name, Wide: true, Chart: chart.Chart{
		Title: title, Height: 270,
		X: chart.Axis{Label: "time under load (s)", Scale: chart.Tight}, Y: chart.Axis{Label: unit, Scale: chart.Roomy},
	}}
	f.Add(chart.Rule{At: t.total, Vertical: true, Ink: chart.Grid, Line: chart.Thin})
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

// addTrace draws what each pass has, with a tip at some of the points.
func (t *timeline) addTrace(f *figure, label, unit string, ink chart.Ink, filled bool, of func(*pass) []chart.XY) {
	count := 0
	parts := make([][]chart.XY, len(t.passes))
	for i, p := range t.passes {
		parts[i] = of(p)
		count += len(parts[i])
	}
	if count < 2 {
		return
	}
	stride := count/timelineTips + 1
	curve := chart.Curve{Look: chart.Look{Ink: ink, Shape: chart.NoShape}, Filled: filled}
	curve.Path = make([]chart.XY, 0, count)
	for i, p := range t.passes {
		for _, at := range parts[i] {
			at.X += p.offset
			if len(curve.Path)%stride == 0 {
				value := fmt.Sprintf("%.0f", at.Y)
				if unit != "" {
					value = view.Number(at.Y) + unit
				}
				tip := lines(label+": "+value, p.row.Label(), "after "+view.Number(at.X)+" s")
				curve.Points = append(curve.Points, chart.Point{X: at.X, Y: at.Y, Hint: chart.Hint{Tip: tip}})
			}
			curve.Path = append(curve.Path, at)
		}
	}
	if ink == chart.Muted {
		curve.Line = chart.Thin
	}
	f.Add(curve)
	f.Legend = append(f.Legend, chart.Key{Label: label, Look: curve.Look})
}
