package stats

import (
	"math"
	"slices"
)

const (
	// shiftAlpha is how often launches at one level seem to have two. It is small
	// because the question is asked again after every run.
	shiftAlpha = 0.0005
	// outlierSDs is how far from the median an outlier lies.
	outlierSDs = 5
	// quietestSD keeps rounded values, which repeat exactly, from proving any change.
	quietestSD = 0.0025
)

// A stretch is consecutive launches at one level.
type stretch struct {
	all, kept, outliers []Observation

	mean   float64 // of kept
	spread Spread
}

func newStretch(all, kept, outliers []Observation) stretch {
	s := stretch{all: all, kept: kept, outliers: outliers, mean: meanOf(kept)}
	for _, launch := range kept {
		s.spread.Squares += (launch.Value - s.mean) * (launch.Value - s.mean)
	}
	s.spread.DF = len(kept) - 1
	return s
}

func (s stretch) join(next stretch) stretch {
	return newStretch(slices.Concat(s.all, next.all), slices.Concat(s.kept, next.kept), slices.Concat(s.outliers, next.outliers))
}

func pooled(stretches []stretch) Spread {
	var spread Spread
	for i := range stretches {
		spread = spread.Plus(stretches[i].spread)
	}
	return spread
}

// A segmenter cuts a few dozen launches into stretches, so that neither a step
// nor an outlier counts as noise.
type segmenter struct {
	assumed float64
	learnt  Spread // from other launches
}

func (g segmenter) split(launches []Observation) []stretch {
	if len(launches) == 0 {
		return nil
	}
	whole := g.screen(launches)
	// A short level looks like outliers, and an outlier can hide a step.
	at := g.shift(launches)
	if at < 0 && len(whole.outliers) > 0 {
		at = g.shift(whole.kept)
	}
	if at < 0 {
		return []stretch{whole}
	}
	cut := slices.IndexFunc(launches, func(launch Observation) bool { return launch.Run == at })
	return append(g.split(launches[:cut]), g.split(launches[cut:])...)
}

// shift returns the first run of a new level, or -1. Each level has two runs or more.
func (g segmenter) shift(launches []Observation) int {
	whole := newStretch(launches, launches, nil)
	n, runs := float64(len(launches)), runsIn(launches)
	best, explained := -1, 0.0
	var diff, weight, sum float64
	runsBefore := 0
	for i := 1; i < len(launches); i++ {
		sum += launches[i-1].Value - whole.mean
		if launches[i].Run == launches[i-1].Run {
			continue
		}
		runsBefore++
		w := float64(i) * (n - float64(i)) / n
		if runsBefore >= 2 && runs-runsBefore >= 2 && sum*sum/w > explained {
			best, explained = launches[i].Run, sum*sum/w
			diff, weight = -sum/w, w
		}
	}
	residual := Spread{Squares: whole.spread.Squares - explained, DF: len(launches) - 2}
	if best < 0 || !g.proves(diff, weight, residual, shiftAlpha/float64(runs)) {
		return -1
	}
	return best
}

// change returns after − before, or 0 where that may be chance.
func (g segmenter) change(before, after stretch) float64 {
	a, b := float64(len(before.kept)), float64(len(after.kept))
	diff := after.mean - before.mean
	if !g.proves(diff, a*b/(a+b), before.spread.Plus(after.spread), shiftAlpha) {
		return 0
	}
	return diff
}

// proves is a t test of a difference whose variance is that of a launch over weight.
func (g segmenter) proves(diff, weight float64, own Spread, alpha float64) bool {
	const hopeless = 3 // no t below it reaches shiftAlpha
	noise := own.Plus(g.learnt)
	t := math.Abs(diff) * math.Sqrt(weight) / max(noise.SD(), quietestSD)
	return math.Abs(diff) >= leastChange && noise.DF >= 2 && t > hopeless && twoSidedP(t, noise.DF) < alpha
}

// screen leaves out what lies far from the median, by a scale that outliers do
// not move. Of two equal camps it believes the lower, as a rise must last.
func (g segmenter) screen(launches []Observation) stretch {
	values := valuesOf(launches)
	if len(launches) < 3 || slices.Max(values)-slices.Min(values) <= g.assumed {
		return newStretch(launches, launches, nil)
	}
	const medianOfHalfNormal = 0.6745
	middle := lowMedian(values)
	for i, value := range values {
		values[i] = math.Abs(value - middle)
	}
	scale := max(lowMedian(values)/medianOfHalfNormal, g.learnt.SD())
	kept, outliers := within(launches, middle, max(outlierSDs*scale, g.assumed))
	// A few values give a poor scale, so to lose over a tenth of them takes more.
	if len(outliers) > len(launches)/10 {
		kept, outliers = within(launches, middle, max(outlierSDs*scale, 2.5*g.assumed))
	}
	return newStretch(launches, kept, outliers)
}

func within(launches []Observation, middle, reach float64) (near, far []Observation) {
	near = make([]Observation, 0, len(launches))
	for _, launch := range launches {
		if math.Abs(launch.Value-middle) <= reach {
			near = append(near, launch)
		} else {
			far = append(far, launch)
		}
	}
	return near, far
}

// lowMedian sorts values in place.
func lowMedian(values []float64) float64 {
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

func valuesOf(launches []Observation) []float64 {
	values := make([]float64, len(launches))
	for i, launch := range launches {
		values[i] = launch.Value
	}
	return values
}

func meanOf(launches []Observation) float64 {
	sum := 0.0
	for _, launch := range launches {
		sum += launch.Value
	}
	return sum / float64(len(launches))
}

func runsIn(launches []Observation) int {
	runs := 0
	for i, launch := range launches {
		if i == 0 || launch.Run != launches[i-1].Run {
			runs++
		}
	}
	return runs
}
