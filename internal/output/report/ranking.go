package report

import (
	"maps"
	"math"
	"slices"
)

// A ranking finds exact percentiles of values that are too many to hold, from two passes over them.
// The first counts them in bins, and the second keeps those of the bins in which a percentile falls.
type ranking struct {
	percentiles []float64
	count       int

	shift uint           // a bin is the values whose ordinals agree but for so many bits
	bins  map[uint64]int // in the first pass how many each has; in the second, how many lie below each wanted one
	kept  map[uint64]int // how often each ordinal came; nil in the first pass
}

// The second pass keeps about one value in so many.
const binsPerPercentile = 128

func newRanking(percentiles ...float64) *ranking {
	return &ranking{percentiles: percentiles, bins: map[uint64]int{}}
}

// ordinal maps numbers to integers in the same order.
func ordinal(x float64) uint64 {
	bits := math.Float64bits(x)
	if bits&signBit != 0 {
		return ^bits
	}
	return bits | signBit
}

const signBit = 1 << 63

func fromOrdinal(ordinal uint64) float64 {
	if ordinal&signBit == 0 {
		return math.Float64frombits(^ordinal)
	}
	return math.Float64frombits(ordinal &^ signBit)
}

func (r *ranking) add(x float64) {
	bin := ordinal(x) >> r.shift
	if r.kept != nil {
		if _, isWanted := r.bins[bin]; isWanted {
			r.kept[ordinal(x)]++
		}
		return
	}
	r.count++
	r.bins[bin]++
	for len(r.bins) > binsPerPercentile*len(r.percentiles) {
		r.widenBins()
	}
}

func (r *ranking) widenBins() {
	narrow := slices.Sorted(maps.Keys(r.bins))
	step := uint(1)
	for !anyMerge(narrow, step) {
		step++
	}
	wide := make(map[uint64]int, len(narrow))
	for bin, count := range r.bins {
		wide[bin>>step] += count
	}
	r.bins = wide
	r.shift += step
}

func anyMerge(ascending []uint64, step uint) bool {
	for i := 1; i < len(ascending); i++ {
		if ascending[i]>>step == ascending[i-1]>>step {
			return true
		}
	}
	return false
}

// between returns the two ranks, from 0, that a percentile lies between, and how far it is from the lower.
func (r *ranking) between(p float64) (lower, upper int, fraction float64) {
	position := p / 100 * float64(r.count-1)
	return int(position), int(math.Ceil(position)), position - math.Floor(position)
}

// beginSecondPass is followed by the same values again, in any order.
func (r *ranking) beginSecondPass() {
	var ranks []int
	for _, p := range r.percentiles {
		lower, upper, _ := r.between(p)
		ranks = append(ranks, lower, upper)
	}
	slices.Sort(ranks)
	wanted := map[uint64]int{}
	below := 0
	for _, bin := range slices.Sorted(maps.Keys(r.bins)) {
		for len(ranks) > 0 && ranks[0] < below+r.bins[bin] {
			wanted[bin] = below
			ranks = ranks[1:]
		}
		below += r.bins[bin]
	}
	r.bins = wanted
	r.kept = map[uint64]int{}
}

// values returns the percentiles, by the rule of schema.Percentile. It needs at least one value.
func (r *ranking) values() []float64 {
	ordinals := slices.Sorted(maps.Keys(r.kept))
	lastRanks := make([]int, len(ordinals))
	next := maps.Clone(r.bins)
	for i, ordinal := range ordinals {
		next[ordinal>>r.shift] += r.kept[ordinal]
		lastRanks[i] = next[ordinal>>r.shift] - 1
	}
	ranked := func(rank int) float64 {
		i, _ := slices.BinarySearch(lastRanks, rank)
		return fromOrdinal(ordinals[i])
	}
	values := make([]float64, len(r.percentiles))
	for i, p := range r.percentiles {
		lower, upper, fraction := r.between(p)
		values[i] = ranked(lower) + (ranked(upper)-ranked(lower))*fraction
	}
	return values
}
