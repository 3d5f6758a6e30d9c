package stats

import (
	"math"
	"slices"
)

const (
	// window is how many values on each side speak for a step. It keeps a slow
	// drift in a long series from adding up to one.
	window = 30
	// stepAlpha is shared among a series' positions. Neighbouring tests overlap,
	// so a flat series shows a step less often than this.
	stepAlpha = 0.025
	// A level lasts this many values, or one fewer at either end of the series.
	shortestLevel = 3
	// spikeSDs is how far a spike stands from both of its neighbours.
	spikeSDs = 4
	// wanderBlock is the stretch over which a series' wander is measured.
	wanderBlock = 10
)

// A Step is a lasting change in a series.
type Step struct {
	At   int     // the first value of the new level
	From float64 // the level just before
	Diff float64 // the level just after − From
}

// Steps finds the lasting changes of clearly 1% or more in a series, and the single
// spikes that it set aside to do so.
func Steps(values []float64) (steps []Step, spikes []int) {
	kept, spikes := splitSpikes(values)
	s := newSeries(Pick(values, kept))
	cuts := s.settle(slices.Concat([]int{0}, s.split(0, len(kept)), []int{len(kept)}))
	for i := 1; i < len(cuts)-1; i++ {
		diff := s.contrast(cuts[i-1], cuts[i], cuts[i+1]).diff
		from := Mean(Pick(values, kept[max(cuts[i-1], cuts[i]-s.window):cuts[i]]))
		steps = append(steps, Step{At: kept[cuts[i]], From: from, Diff: diff})
	}
	return steps, spikes
}

// splitSpikes sets aside the values that stand far from both neighbours. Where
// over a tenth do, they are a second mode of the noise, and stay.
func splitSpikes(values []float64) (kept, spikes []int) {
	n := len(values)
	if n < 5 {
		return span(0, n), nil
	}
	far := max(spikeSDs*lagSD(values, 1), leastChange)
	for i, value := range values {
		before, after := i-1, i+1
		switch {
		case i == 0:
			before = 2
		case i == n-1 && len(kept) == 0:
			after = n - 3
		case i == n-1: // a spike just before must not hide that the newest stands apart too
			before, after = kept[len(kept)-1], kept[max(len(kept)-2, 0)]
		}
		if value > max(values[before], values[after])+far || value < min(values[before], values[after])-far {
			spikes = append(spikes, i)
		} else {
			kept = append(kept, i)
		}
	}
	if len(spikes) > max(2, n/10) {
		return span(0, n), nil
	}
	return kept, spikes
}

// lagSD estimates the scatter of values from the differences between those lag
// apart. It uses the median, which a few steps or spikes do not move.
func lagSD(values []float64, lag int) float64 {
	gaps := make([]float64, len(values)-lag)
	for i := range gaps {
		gaps[i] = math.Abs(values[i+lag] - values[i])
	}
	return median(gaps) / medianOfHalfNormal / math.Sqrt2
}

// A series answers questions about any stretch of values in constant time.
type series struct {
	sums, squares []float64 // of the values before each position
	wander        float64   // the variance that it adds to a contrast, per value in it
	window        int       // how many values on each side speak for a step
}

func newSeries(values []float64) series {
	s := series{sums: make([]float64, len(values)+1), squares: make([]float64, len(values)+1)}
	for i, value := range values {
		value -= values[0] // small numbers keep the squares exact
		s.sums[i+1], s.squares[i+1] = s.sums[i]+value, s.squares[i]+value*value
	}
	s.window = window
	s.wander = s.measureWander(values)
	if s.wander > 0 {
		// Each further value averages away less noise and adds more wander.
		s.window = min(max(int(lagSD(values, 1)/math.Sqrt(s.wander)), wanderBlock), window)
	}
	return s
}

func (s series) len() int { return len(s.sums) - 1 }

// measureWander treats as a random walk whatever the means of neighbouring
// blocks differ by beyond the scatter from one value to the next. Real machines
// drift, and a test that ignores this finds steps everywhere. A short series
// cannot show it.
func (s series) measureWander(values []float64) float64 {
	beyondChance := 1 + 10/math.Sqrt(float64(s.len()))
	if s.len() < 10*wanderBlock {
		return 0
	}
	means := make([]float64, s.len()-wanderBlock+1)
	for i := range means {
		means[i], _ = s.stretch(i, i+wanderBlock)
	}
	ofMeans, ofValues := lagSD(means, wanderBlock), lagSD(values, 1)
	seen, expected := ofMeans*ofMeans, ofValues*ofValues/wanderBlock
	if seen < beyondChance*expected {
		return 0
	}
	return (seen - expected) / wanderBlock
}

func (s series) stretch(from, to int) (mean float64, spread Spread) {
	sum, n := s.sums[to]-s.sums[from], float64(to-from)
	return sum / n, Spread{Squares: s.squares[to] - s.squares[from] - sum*sum/n, DF: to - from - 1}
}

// A contrast is a difference between the means of two stretches.
type contrast struct {
	diff, se float64
	df       int
}

func (c contrast) t() float64 { return math.Abs(c.diff) / c.se }

// contrast compares the values on either side of at, within from and to.
func (s series) contrast(from, at, to int) contrast {
	from, to = max(from, at-s.window), min(to, at+s.window)
	before, left := s.stretch(from, at)
	after, right := s.stretch(at, to)
	spread := left.Plus(right)
	se := spread.SD() * math.Sqrt(1/float64(at-from)+1/float64(to-at))
	return contrast{diff: after - before, se: math.Sqrt(se*se + s.wander*float64(to-from)), df: spread.DF}
}

// bestCut returns the likeliest place for a step between from and to, or 0
// where there is no room for one.
func (s series) bestCut(from, to int) int {
	first, last := from+shortestLevel, to-shortestLevel
	if from == 0 {
		first--
	}
	if to == s.len() {
		last++
	}
	best, bestT := 0, -1.0
	for at := first; at <= last; at++ {
		if t := s.contrast(from, at, to).t(); t > bestT {
			best, bestT = at, t
		}
	}
	return best
}

// split is binary segmentation. It cuts generously, because a level that
// comes and goes shows clearly only once both of its ends are cut.
func (s series) split(from, to int) []int {
	const worthACloserLook = 2
	at := s.bestCut(from, to)
	if at == 0 {
		return nil
	}
	if c := s.contrast(from, at, to); c.t() < worthACloserLook || math.Abs(c.diff) < leastChange/2 {
		return nil
	}
	return slices.Concat(s.split(from, at), []int{at}, s.split(at, to))
}

// settle removes the weakest cut until all that remain are steps. The first and
// last of cuts are the ends of the series.
func (s series) settle(cuts []int) []int {
	doubts := make([]float64, len(cuts))
	for i := 1; i < len(cuts)-1; i++ {
		doubts[i] = s.doubt(cuts, i)
	}
	for {
		weakest := slices.Index(doubts, slices.Max(doubts))
		if doubts[weakest] <= 1 {
			return cuts
		}
		cuts, doubts = slices.Delete(cuts, weakest, weakest+1), slices.Delete(doubts, weakest, weakest+1)
		first, last := max(weakest-1, 1), min(weakest, len(cuts)-2)
		for i := first; i <= last; i++ {
			cuts[i] = s.bestCut(cuts[i-1], cuts[i+1])
		}
		for i := max(first-2, 1); i <= min(last+2, len(cuts)-2); i++ {
			doubts[i] = s.doubt(cuts, i)
		}
	}
}

// doubt is above 1 for a cut that is too small or too likely to be chance.
func (s series) doubt(cuts []int, i int) float64 {
	chances := float64(s.len())
	// Two cuts can fence in a run of luck, so a cut beside another needs more proof.
	if len(cuts) > 3 {
		chances *= shortestLevel
	}
	doubt := s.contrast(cuts[i-1], cuts[i], cuts[i+1]).doubt(chances)
	if s.wander > 0 {
		doubt = min(doubt, s.doubtOfReturn(cuts, i-1), s.doubtOfReturn(cuts, i))
	}
	return doubt
}

// doubtOfReturn tests cuts i and i+1 as one level that comes and goes. A machine
// that wanders may fake either edge, but seldom two that mirror each other.
func (s series) doubtOfReturn(cuts []int, i int) float64 {
	if i < 1 || i+2 >= len(cuts) {
		return math.Inf(1)
	}
	there := s.contrast(cuts[i-1], cuts[i], cuts[i+1])
	back := s.contrast(cuts[i], cuts[i+1], cuts[i+2])
	if !mirror(there.diff, back.diff) {
		return math.Inf(1)
	}
	se := math.Hypot(there.se, back.se)
	// Where the level is short, both edges rest on the same values.
	length := cuts[i+1] - cuts[i]
	shared := max(0, 2-float64(length)/float64(s.window))
	se *= math.Sqrt(1 + min(shared, 1)/2)
	both := contrast{diff: (there.diff - back.diff) / 2, se: se / 2, df: there.df + back.df}
	return both.doubt(float64(s.len() * shortestLevel))
}

// mirror reports whether two edges are about equal and opposite.
func mirror(there, back float64) bool {
	const mostUneven = 1.5
	ratio := -there / back
	return ratio > 0 && (max(ratio, 1/ratio) <= mostUneven || math.Abs(there+back) <= leastChange)
}

// doubt allows for the number of chances that noise had to give such a contrast.
func (c contrast) doubt(chances float64) float64 {
	// In a long series many wobbles just reach 1%, so the size must hold at the
	// low end of its interval.
	const standardErrors = 2
	size := max(math.Abs(c.diff)-standardErrors*c.se, leastSD)
	return max(twoSidedP(c.t(), c.df)*chances/stepAlpha, leastChange/size)
}
