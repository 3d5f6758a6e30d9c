package stats

import (
	"math"
	"slices"
)

const (
	// EnoughLaunches is how many launches a limit needs for its noise to be measured.
	EnoughLaunches = enoughDF + 1

	// levelLaunches is how many launches a level rests on. Later ones cannot
	// lower it, so no drift is too slow to fail in the end.
	levelLaunches = 30
	// blockLaunches is how many later launches are held against a full level at a time.
	blockLaunches = 15
	// memoryDF is how much evidence on the noise is kept from beyond the level.
	memoryDF = 60
	// lastingRuns is how many runs in a row make an improvement last.
	lastingRuns = 3
	// riseAlpha is how often an unchanged run looks like the start of an improvement.
	riseAlpha = 0.01
	// leastRise keeps a few launches that were quiet by chance from taking all later noise for improvements.
	leastRise = 0.05
)

// An Observation is one launch's value, turned so that higher is better.
type Observation struct {
	Value float64
	Run   int // the launches of a run share it, and later runs have higher ones
	ID    int // the caller's own
}

// A HeldLevel is what the runs of a series are held to. It is fed the runs that
// passed, and follows their lasting improvements but no decline, sudden or slow.
// A copy is independent of the original.
type HeldLevel struct {
	assumed float64 // the noise to expect where too few launches show it
	// Least is a floor on the noise, for values that move in steps and so can agree exactly.
	Least float64

	founding []Observation   // the first launches at the level
	rising   [][]Observation // the newest runs, while they stand clearly above it
	block    []Observation   // the launches that came once founding was full
	memory   []stretch       // earlier levels and full blocks, for their noise

	level     stretch   // the part of founding that counts
	stretches []stretch // all of founding
	noise     Spread
	improved  bool
	decline   *Decline
}

// A Decline is a loss that passed the limits, and that the level does not follow.
type Decline struct {
	From Observation
	Diff float64
}

// NewHeldLevel starts a level at the launches of one run.
func NewHeldLevel(assumed float64, run []Observation) HeldLevel {
	return HeldLevel{assumed: assumed}.MovedTo(run)
}

// MovedTo returns a level that rests on these launches alone, with the noise learnt so far.
func (l HeldLevel) MovedTo(launches []Observation) HeldLevel {
	moved := HeldLevel{assumed: l.assumed, Least: l.Least, memory: l.memory, founding: launches}
	moved.remember(l.stretches)
	moved.remember(l.segmenter().split(l.block))
	moved.settle()
	return moved
}

// Add takes the launches of a run that passed, and reports whether Center or Bound may have changed.
func (l *HeldLevel) Add(run []Observation) (changed bool) {
	if l.IsRise(run) {
		l.addRise(run)
		return true
	}
	// A rise that did not last was noise, or outliers.
	launches := run
	if l.rising != nil {
		launches = append(slices.Concat(l.rising...), run...)
		l.rising = nil
	}
	if len(l.founding) < levelLaunches {
		l.founding = slices.Concat(l.founding, launches)
		l.settle()
		return true
	}
	l.block = slices.Concat(l.block, launches)
	if len(l.block) < blockLaunches {
		return false
	}
	l.closeBlock()
	return true
}

// IsRise reports whether a run stands clearly above the level.
func (l *HeldLevel) IsRise(run []Observation) bool {
	rise := meanOf(run) - l.level.mean
	return rise > leastRise && rise > l.Bound(riseAlpha).Distance
}

// addRise keeps a run aside until it is known to last. Counted at once, it would pass for noise and loosen the limit.
func (l *HeldLevel) addRise(run []Observation) {
	l.rising = append(slices.Clip(l.rising), run)
	needed := lastingRuns
	if runsIn(l.level.kept) == 1 {
		needed = 2 // they outnumber it
	}
	if len(l.rising) < needed {
		return
	}
	risen := slices.Concat(l.rising[len(l.rising)-needed:]...)
	usual := max(l.assumed, l.noise.SD())
	if SpreadOf(valuesOf(risen)).SD() > usual && len(l.rising) < EnoughLaunches {
		return // they may be noise that is yet to be learnt
	}
	*l = l.MovedTo(slices.Concat(l.rising...))
	l.improved = true
}

// closeBlock finds the changes that are too small to show in a single run.
func (l *HeldLevel) closeBlock() {
	stretches := l.segmenter().split(l.block)
	newest := stretches[len(stretches)-1]
	l.block = nil
	diff := l.segmenter().change(l.level, newest)
	if diff > 0 && runsIn(newest.kept) >= lastingRuns {
		l.remember(stretches[:len(stretches)-1])
		*l = l.MovedTo(newest.all)
		l.improved = true
		return
	}
	switch {
	case diff >= 0:
		l.decline = nil
	case l.decline == nil:
		l.decline = &Decline{From: newest.all[0], Diff: diff}
	default:
		l.decline = &Decline{From: l.decline.From, Diff: diff}
	}
	l.remember(stretches)
	l.poolNoise()
}

// settle chooses the part of founding that the level rests on.
func (l *HeldLevel) settle() {
	segmenter := l.segmenter()
	stretches := segmenter.split(l.founding)
	first := 0
	l.level, l.decline = stretches[0], nil
	for i, next := range stretches[1:] {
		switch diff := segmenter.change(l.level, next); {
		case diff > 0 && runsIn(next.kept) >= lastingRuns:
			first = i + 1
			l.level, l.decline, l.improved = next, nil, true
		case diff < 0 && l.decline == nil:
			l.decline = &Decline{From: next.all[0], Diff: diff}
		case diff == 0:
			l.level, l.decline = l.level.join(next), nil
		}
	}
	for _, earlier := range stretches[:first] {
		l.founding = l.founding[len(earlier.all):]
	}
	l.remember(stretches[:first])
	l.stretches = stretches[first:]
	l.poolNoise()
}

func (l *HeldLevel) remember(stretches []stretch) {
	for _, s := range stretches {
		if s.spread.DF > 0 {
			l.memory = append(slices.Clip(l.memory), s)
		}
	}
	for len(l.memory) > 1 && pooled(l.memory[1:]).DF >= memoryDF {
		l.memory = l.memory[1:]
	}
}

// poolNoise forgets an earlier stretch that is far noisier than all the rest. A
// few launches around a change can hold it and an outlier too, and show neither.
func (l *HeldLevel) poolNoise() {
	const farNoisier = 4
	l.noise = pooled(l.memory).Plus(pooled(l.stretches))
	for i, s := range l.memory {
		rest := Spread{Squares: l.noise.Squares - s.spread.Squares, DF: l.noise.DF - s.spread.DF}
		if rest.DF >= max(s.spread.DF, 2) && s.spread.SD() > max(l.assumed, farNoisier*rest.SD()) {
			l.memory = slices.Concat(l.memory[:i], l.memory[i+1:])
			l.poolNoise()
			return
		}
	}
}

func (l *HeldLevel) segmenter() segmenter {
	return segmenter{assumed: l.assumed, learnt: pooled(l.memory)}
}

// Center returns the mean of Kept.
func (l *HeldLevel) Center() float64 { return l.level.mean }

// Kept returns the launches that the level rests on.
func (l *HeldLevel) Kept() []Observation { return l.level.kept }

// Outliers returns the launches among those that it leaves out.
func (l *HeldLevel) Outliers() []Observation { return l.level.outliers }

// Rising returns the newest launches, where they stand clearly above the level but have not lasted yet.
func (l *HeldLevel) Rising() []Observation { return slices.Concat(l.rising...) }

// Improved reports whether the level began with a lasting improvement.
func (l *HeldLevel) Improved() bool { return l.improved }

// Decline is nil unless the runs that pass have sunk below the level.
func (l *HeldLevel) Decline() *Decline { return l.decline }

// NoiseFrom returns the launches whose scatter is the noise.
func (l *HeldLevel) NoiseFrom() []Observation {
	var launches []Observation
	for _, s := range slices.Concat(l.memory, l.stretches) {
		if s.spread.DF > 0 {
			launches = append(launches, s.kept...)
		}
	}
	return launches
}

// Bound returns how far below Center an unchanged launch falls with probability alpha. It is at least 1%.
func (l *HeldLevel) Bound(alpha float64) Bound {
	noise := l.noise
	noise.Squares = max(noise.Squares, l.Least*l.Least*float64(noise.DF))
	bound := predict(noise, l.assumed, alpha)
	bound.Distance *= math.Sqrt(1 + 1/float64(len(l.level.kept)))
	bound.Distance = max(bound.Distance, leastChange)
	return bound
}
