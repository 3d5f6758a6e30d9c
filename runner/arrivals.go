package runner

import (
	"iter"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/stat/distuv"
)

// Gaps are scaled a block at a time, so that a soak needs no table of them.
const arrivalBlock = 4096

// arrivals yields each request's index and its due time from the point's start.
// It never sees replies, so a slow server cannot move it. As in `vllm bench
// serve`, N random gaps are scaled to span exactly N / rate.
func (p Point) arrivals(seed uint64) iter.Seq2[int, time.Duration] {
	gap := distuv.Gamma{Alpha: p.Burstiness, Beta: 1, Src: rand.NewPCG(seed, 0)}.Rand
	if p.Arrival == ArrivalConstant {
		gap = func() float64 { return 1 }
	}
	return func(yield func(int, time.Duration) bool) {
		sums := make([]float64, min(p.Requests, arrivalBlock)+1)
		for first := 0; first < p.Requests; first += arrivalBlock {
			n := min(p.Requests-first, arrivalBlock)
			for i := range n {
				sums[i+1] = sums[i] + max(gap(), 1e-300)
			}
			for i := range n {
				seconds := (float64(first) + sums[i]/sums[n]*float64(n)) / p.Rate
				if !yield(first+i, time.Duration(seconds*float64(time.Second))) {
					return
				}
			}
		}
	}
}
