package stats

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

const (
	// enoughDF is the evidence at which measured noise replaces assumed noise.
	enoughDF = 4
	// power is how often a change must be found to count as detectable.
	power = 0.9
	// MostLaunches is the furthest that LaunchesToSettle looks ahead.
	MostLaunches = 50
)

// Each is the wider or narrower of its percentage's two directions, so that
// swapping the sides mirrors the verdict.
var (
	leastChange = -math.Log(0.99) // anything smaller is of no interest
	sameWithin  = math.Log(1.03)
)

// A Sample holds the repeats of each launch of one setup.
type Sample [][]float64

// Means returns one value per launch.
func (s Sample) Means() []float64 {
	means := make([]float64, len(s))
	for i, repeats := range s {
		means[i] = Mean(repeats)
	}
	return means
}

// Noise is what is known of the scatter between launches apart from the two
// samples under test.
type Noise struct {
	History Spread  // among other launches
	Assumed float64 // used where the samples and History show too little
	Given   float64 // if above zero, used whatever they show
	Least   float64 // a floor, for values that move in steps and so can agree exactly
	// Unsteady is how much the machine's speed varied within the launches. It adds to Assumed.
	Unsteady float64
	// Sequential says that launches were added until the test was decided. It then allows for that.
	Sequential bool
}

// OfUnsteadiness returns the noise that an unsteady machine adds to what is
// assumed. Whatever moves its speed within seconds moves it further within
// minutes, so launches scatter more than slices of one launch do.
func (n Noise) OfUnsteadiness() float64 {
	const (
		steady          = 0.02 // the assumed noise covers this much
		betweenLaunches = 2
	)
	return betweenLaunches * math.Sqrt(max(0, n.Unsteady*n.Unsteady-steady*steady))
}

// A Change is the difference between two samples, with its uncertainty.
type Change struct {
	Diff        float64 // candidate − reference
	Noise       float64 // the standard deviation of one launch
	Provisional bool    // Noise is assumed, not measured
	Observed    Spread  // the evidence on Noise
	Sequential  bool    // P and Interval hold however often they were looked at

	se       float64
	assumed  float64 // Noise, but for what the launches showed
	df       int
	launches [2]int
}

// Compare estimates the change from reference to candidate. Neither may be empty.
func Compare(reference, candidate Sample, noise Noise) Change {
	a, b := reference.Means(), candidate.Means()
	c := Change{
		Diff:     Mean(b) - Mean(a),
		Observed: pool(SpreadOf(a).Plus(SpreadOf(b)), noise.History),
		launches: [2]int{len(a), len(b)},
	}
	unit := c.unitError(0)
	switch {
	case noise.Given > 0:
		c.Noise, c.df, c.Provisional = noise.Given, known, true
	case c.Observed.DF >= enoughDF:
		c.Noise, c.df = max(c.Observed.SD(), noise.Least), c.Observed.DF
		c.Sequential = noise.Sequential
	default:
		c.assumed = assumedError(reference, candidate, noise) / unit
		c.Noise, c.df, c.Provisional = max(c.assumed, c.Observed.SD()), known, true
	}
	c.se = c.Noise * unit
	return c
}

// unitError is the standard error at a noise of 1, with more launches a side.
func (c Change) unitError(more int) float64 {
	return math.Sqrt(1/float64(c.launches[0]+more) + 1/float64(c.launches[1]+more))
}

// pool adds history to the samples' own spread, unless the two disagree.
// Setting a noisy history aside narrows the interval, so it takes more proof.
func pool(own, history Spread) Spread {
	if own.exceeds(history, 0.025) || own.DF >= enoughDF && history.exceeds(own, 0.001) {
		return own
	}
	return own.Plus(history)
}

// assumedError is the standard error where launches are too few to show their
// scatter. Repeats show the part of it that arises within a launch.
func assumedError(reference, candidate Sample, noise Noise) float64 {
	var within Spread
	for _, repeats := range slices.Concat(reference, candidate) {
		within = within.Plus(SpreadOf(repeats))
	}
	total := 0.0
	for _, sample := range []Sample{reference, candidate} {
		for _, repeats := range sample {
			sd := math.Hypot(noise.Assumed/2, within.SD()/math.Sqrt(float64(len(repeats))))
			if len(repeats) == 1 {
				sd = max(sd, noise.Assumed)
			}
			sd = math.Hypot(sd, noise.OfUnsteadiness())
			total += sd * sd / float64(len(sample)*len(sample))
		}
	}
	return math.Sqrt(total)
}

// Average returns the mean of several changes. One launch moves all of its
// points together, so their errors are not taken to cancel.
func Average(changes []Change) Change {
	mean := Change{df: known, launches: changes[0].launches, Observed: changes[0].Observed, Sequential: true}
	n := float64(len(changes))
	for _, c := range changes {
		mean.Diff += c.Diff / n
		mean.Noise += c.Noise / n
		mean.se += c.se / n
		mean.df = min(mean.df, c.df)
		mean.Provisional = mean.Provisional || c.Provisional
		mean.Sequential = mean.Sequential && c.Sequential
		mean.launches = [2]int{min(mean.launches[0], c.launches[0]), min(mean.launches[1], c.launches[1])}
		if c.Observed.DF < mean.Observed.DF {
			mean.Observed = c.Observed
		}
	}
	return mean
}

// Launches returns the sizes of the two samples.
func (c Change) Launches() (reference, candidate int) {
	return c.launches[0], c.launches[1]
}

// P is the two-sided p-value of no change.
func (c Change) P() float64 {
	return c.pOf(c.Diff)
}

func (c Change) pOf(diff float64) float64 {
	if c.Sequential {
		return min(1, 1/c.mixture().evidence(diff/c.se))
	}
	return twoSidedP(diff/c.se, c.df)
}

// margin is the smallest Diff that a two-sided test at level alpha calls a change.
func (c Change) margin(alpha float64) float64 {
	if c.Sequential {
		return c.mixture().critical(alpha) * c.se
	}
	return critical(alpha/2, c.df) * c.se
}

// CautiousP is P, unless a few launches hint at more noise than is assumed. It
// is then Student's, which allows for how little they show.
func (c Change) CautiousP() float64 {
	if c.assumed == 0 || c.Observed.SD() < c.assumed/2 {
		return c.P()
	}
	return max(c.P(), twoSidedP(c.Diff/c.Observed.SD()/c.unitError(0), c.Observed.DF))
}

// Interval returns the 95% confidence interval of Diff.
func (c Change) Interval() (low, high float64) {
	half := c.margin(0.05)
	return c.Diff - half, c.Diff + half
}

// Matters reports whether the change is at least 1%.
func (c Change) Matters() bool {
	return math.Abs(c.Diff) >= leastChange
}

// Negligible reports whether the whole interval lies within ±3%.
func (c Change) Negligible() bool {
	low, high := c.Interval()
	return -low <= sameWithin && high <= sameWithin
}

// Detectable returns the smallest change that a two-sided test at level alpha
// finds nine times in ten.
func (c Change) Detectable(alpha float64) float64 {
	return max(c.margin(alpha), leastChange) + critical(1-power, c.df)*c.se
}

// NoisierThanAssumed reports whether the launches contradict Noise.
func (c Change) NoisierThanAssumed() bool {
	const manyDF = 1000
	return c.Observed.exceeds(Spread{Squares: c.Noise * c.Noise * manyDF, DF: manyDF}, 0.01)
}

// LaunchesToMeasure returns how many more launches a side would give a measured noise.
func (c Change) LaunchesToMeasure() int {
	return max(0, enoughDF-c.Observed.DF+1) / 2
}

// LaunchesToSettle returns how many more launches a side would make the change
// significant at level alpha or negligible, if it and the noise stayed as they
// are. It returns MostLaunches where that many or more are needed.
func (c Change) LaunchesToSettle(alpha float64) int {
	return 1 + sort.Search(MostLaunches-1, func(i int) bool {
		later := c.after(i + 1)
		return later.Matters() && later.P() <= alpha || later.Negligible()
	})
}

// after returns the change as it would be with more launches a side that are like those so far.
func (c Change) after(more int) Change {
	c.se *= c.unitError(more) / c.unitError(0)
	c.launches = [2]int{c.launches[0] + more, c.launches[1] + more}
	if c.df != known {
		c.df += 2 * more
	}
	return c
}

// Holm reports which p-values are significant if the chance of any false
// finding among them is to stay within alpha.
func Holm(p []float64, alpha float64) []bool {
	order := span(0, len(p))
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(p[i], p[j]) })
	significant := make([]bool, len(p))
	for rank, i := range order {
		if p[i] > alpha/float64(len(p)-rank) {
			break
		}
		significant[i] = true
	}
	return significant
}

// A Tally counts requests, or other parts of a load.
type Tally struct {
	Failed int `json:"failed"` // those that fell short
	Total  int `json:"total"`  // all of them
}

// Rate returns the share that failed.
func (t Tally) Rate() float64 {
	return float64(t.Failed) / float64(max(t.Total, 1))
}

// ClearlyAbove reports whether t's failure rate exceeds before's by a
// percentage point and by three standard errors.
func (t Tally) ClearlyAbove(before Tally) bool {
	if t.Total == 0 || before.Total == 0 {
		return false
	}
	// Half a failure keeps a clean record from counting as a rate of exactly 0.
	p := (float64(before.Failed) + 0.5) / float64(before.Total+1)
	se := math.Sqrt(p * (1 - p) * (1/float64(t.Total) + 1/float64(before.Total)))
	return t.Rate()-before.Rate() >= max(0.01, 3*se)
}
