package stats

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/mat"
)

const (
	timeSlices = 8
	// Fewer streams than this would be explained by their load whatever their pace.
	fewestStreams = 12
)

// A Stream is the time in which the server worked on one request. Unlike the
// package's other values, these are no logarithms.
type Stream struct {
	Sent, First, Last float64 // when it was sent, and its first and last tokens came
	Input, Output     int     // tokens
	Cached            int     // the part of Input that did not have to be read
}

// work returns the stretch in which the request was served step by step: its
// decoding, or the prefill of a request that has no more.
func (s Stream) work() (from, to, steps float64) {
	if s.Output > 1 {
		return s.First, s.Last, float64(s.Output - 1)
	}
	return s.Sent, s.First, 1
}

// Unsteadiness returns how much the server's speed varied in the course of one
// point, as the scatter between slices of its time. It reports false where the
// streams are too few to tell.
//
// A step takes longer with more streams, longer contexts and more prompts to
// read, so a ramp, a drain or a burst of arrivals changes the pace of a perfectly
// steady machine. Only what the load does not explain counts.
func Unsteadiness(streams []Stream) (float64, bool) {
	loads := newLoadLog(streams)
	var paces []pace
	for _, s := range pastRamp(streams) {
		from, to, steps := s.work()
		if to > from {
			paces = append(paces, pace{at: (from + to) / 2, steps: steps, took: to - from, load: loads.during(s)})
		}
	}
	if len(paces) < fewestStreams {
		return 0, false
	}
	slices.SortStableFunc(paces, func(a, b pace) int { return cmp.Compare(a.at, b.at) })
	expected := expectedTimes(paces)

	var means []float64
	var within Spread
	for i := range timeSlices {
		var ratios []float64
		var took, due float64
		for j := i * len(paces) / timeSlices; j < (i+1)*len(paces)/timeSlices; j++ {
			if expected[j] > 0 {
				ratios = append(ratios, math.Log(paces[j].took/expected[j]))
				took += paces[j].took
				due += expected[j]
			}
		}
		if due > 0 {
			means = append(means, math.Log(took/due))
			within = within.Plus(SpreadOf(ratios))
		}
	}
	// Requests differ from each other on any machine, and so would slices of a few.
	between := SpreadOf(means).SD()
	byChance := within.SD() * within.SD() * timeSlices / float64(len(paces))
	return math.Sqrt(max(0, between*between-byChance)), true
}

// pastRamp leaves out the streams that were sent before any had ended. They meet
// an empty server all at once, as no later ones do.
func pastRamp(streams []Stream) []Stream {
	firstEnd := math.Inf(1)
	for _, s := range streams {
		firstEnd = min(firstEnd, s.Last)
	}
	return slices.DeleteFunc(slices.Clone(streams), func(s Stream) bool { return s.Sent < firstEnd })
}

// A pace is how long the steps of one stream took, and under what load.
type pace struct {
	at, steps, took float64
	load            load
}

// A load is the streams, context tokens and prompt tokens in a mean step.
type load [3]float64

// expectedTimes fits the time of a step as a linear function of its load, and
// returns how long each pace should then have taken.
func expectedTimes(paces []pace) []float64 {
	var steps, took float64
	var mean load
	for _, p := range paces {
		steps += p.steps
		took += p.took
		for k := range mean {
			mean[k] += p.steps * p.load[k]
		}
	}
	for k := range mean {
		mean[k] /= steps
	}
	// Loads and times are shares of their means, so that one ridge suits them all.
	shares := func(p pace) *mat.VecDense {
		x := mat.NewVecDense(len(mean), nil)
		for k := range mean {
			if mean[k] > 0 {
				x.SetVec(k, p.load[k]/mean[k]-1)
			}
		}
		return x
	}
	// The ridge keeps a load that hardly varies from explaining anything.
	const ridge = 1e-3
	step := took / steps
	normal := mat.NewSymDense(len(mean), nil)
	moments := mat.NewVecDense(len(mean), nil)
	for k := range mean {
		normal.SetSym(k, k, ridge)
	}
	for _, p := range paces {
		x, weight := shares(p), p.steps/steps
		normal.SymRankOne(normal, weight, x)
		moments.AddScaledVec(moments, weight*(p.took/p.steps/step-1), x)
	}
	var slopes mat.VecDense
	_ = slopes.SolveVec(normal, moments) // the ridge makes it positive definite

	expected := make([]float64, len(paces))
	for i, p := range paces {
		expected[i] = p.steps * step * (1 + mat.Dot(&slopes, shares(p)))
	}
	return expected
}

// A loadLog tells what the server had to do in any stretch of a point.
type loadLog struct{ streams, context, prompts timeline }

func newLoadLog(streams []Stream) loadLog {
	var open, context, prompts []jump
	for _, s := range streams {
		tokens := float64(s.Input) + float64(s.Output)/2
		from, to, _ := s.work()
		open = append(open, jump{from, 1}, jump{to, -1})
		context = append(context, jump{from, tokens}, jump{to, -tokens})
		prompts = append(prompts, jump{s.First, float64(s.Input - s.Cached)})
	}
	return loadLog{newTimeline(open), newTimeline(context), newTimeline(prompts)}
}

func (l loadLog) during(s Stream) load {
	from, to, steps := s.work()
	// The tokens of one step reach the client a little apart.
	slack := (to - from) / steps / 4
	prompts := l.prompts.at(to+slack).level - l.prompts.at(from+slack).level
	return load{l.streams.mean(from, to), l.context.mean(from, to), prompts / steps}
}

// A jump changes a level at a time.
type jump struct{ at, by float64 }

// A timeline is a level that jumps, with the area under it so far.
type timeline []moment

type moment struct{ at, level, area float64 }

func (m moment) until(at float64) moment {
	return moment{at: at, level: m.level, area: m.area + m.level*(at-m.at)}
}

func newTimeline(jumps []jump) timeline {
	slices.SortStableFunc(jumps, func(a, b jump) int { return cmp.Compare(a.at, b.at) })
	line := make(timeline, len(jumps))
	var now moment
	for i, j := range jumps {
		now = now.until(j.at)
		now.level += j.by
		line[i] = now
	}
	return line
}

func (t timeline) at(at float64) moment {
	after := sort.Search(len(t), func(i int) bool { return t[i].at > at })
	if after == 0 {
		return moment{at: at}
	}
	return t[after-1].until(at)
}

func (t timeline) mean(from, to float64) float64 {
	return (t.at(to).area - t.at(from).area) / (to - from)
}
