package schema

import (
	"math"
	"slices"
)

// A distribution is a set of latencies in milliseconds.
type distribution interface {
	count() int
	mean() float64
	// ranked returns the value at a zero-based position in sorted order.
	ranked(position int) float64
}

// percentile interpolates linearly between ranks, as NumPy does by default.
func percentile(d distribution, p float64) float64 {
	position := p / 100 * float64(d.count()-1)
	below, above := d.ranked(int(position)), d.ranked(int(math.Ceil(position)))
	return below + (above-below)*(position-math.Floor(position))
}

// Percentile returns the pth percentile of sorted values, by the rule of the
// stored latencies. It needs at least one value.
func Percentile(ascending []float64, p float64) float64 {
	return percentile(sortedValues(ascending), p)
}

// describe returns the mean and the stored percentiles, all nil for an empty set.
func describe(d distribution) (mean, p50, p90, p95, p99 *float64) {
	if d.count() == 0 {
		return nil, nil, nil, nil, nil
	}
	return new(d.mean()), new(percentile(d, 50)), new(percentile(d, 90)), new(percentile(d, 95)), new(percentile(d, 99))
}

// sortedValues is an exact distribution.
type sortedValues []float64

func sorted(values []float64) sortedValues {
	slices.Sort(values)
	return values
}

func (v sortedValues) count() int { return len(v) }

func (v sortedValues) ranked(position int) float64 { return v[position] }

func (v sortedValues) mean() float64 {
	sum := 0.0
	for _, value := range v {
		sum += value
	}
	return sum / float64(len(v))
}

// A bucket is a float64's exponent and first 8 bits of mantissa, so its middle
// is within 0.2% of any value in it.
const bucketShift = 52 - 8

// Gaps collects the times between chunks in memory that does not grow with
// their number. Its mean is exact and its percentiles are within 0.2%. The zero
// value is empty, and it is not safe for concurrent use.
type Gaps struct {
	// Recent buckets wait here, since appending is cheaper than a map.
	pending []uint32
	buckets map[uint32]int
	n       int
	sum     float64
}

const maxPendingGaps = 4096

// Add records one gap.
func (g *Gaps) Add(ms float64) {
	g.pending = append(g.pending, uint32(math.Float64bits(max(ms, 0))>>bucketShift))
	g.n++
	g.sum += ms
	if len(g.pending) == maxPendingGaps {
		g.settlePending()
	}
}

// Reset empties g and keeps its memory, for the next request.
func (g *Gaps) Reset() {
	clear(g.buckets)
	g.pending, g.n, g.sum = g.pending[:0], 0, 0
}

func (g *Gaps) settlePending() {
	g.settle(g.pending)
	g.pending = g.pending[:0]
}

func (g *Gaps) settle(buckets []uint32) {
	if g.buckets == nil {
		g.buckets = map[uint32]int{}
	}
	for _, bucket := range buckets {
		g.buckets[bucket]++
	}
}

func (g *Gaps) absorb(other *Gaps) {
	g.settle(other.pending)
	for bucket, n := range other.buckets {
		g.buckets[bucket] += n
	}
	g.n += other.n
	g.sum += other.sum
}

func (g *Gaps) count() int { return g.n }

func (g *Gaps) mean() float64 { return g.sum / float64(g.n) }

func (g *Gaps) ranked(position int) float64 {
	g.settlePending()
	buckets := make([]uint32, 0, len(g.buckets))
	for bucket := range g.buckets {
		buckets = append(buckets, bucket)
	}
	slices.Sort(buckets)
	for _, bucket := range buckets {
		position -= g.buckets[bucket]
		if position < 0 && bucket > 0 {
			return math.Float64frombits(uint64(bucket)<<bucketShift | 1<<(bucketShift-1))
		} else if position < 0 {
			break
		}
	}
	return 0
}
