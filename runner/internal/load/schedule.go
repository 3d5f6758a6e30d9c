package load

import (
	"cmp"
	"iter"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/stat/distuv"
)

// A Shape says when sessions begin.
type Shape struct {
	Schedule    Schedule      // nil is a closed loop, where a session begins when another ends
	Concurrency int           // sessions in progress; with a Schedule, a cap of 1 or more
	Sessions    int           // how many a closed loop begins; 0 is no limit
	Requests    int           // how many are sent, over all sessions; 0 is no limit
	Duration    time.Duration // nothing that is due later is sent; 0 is no limit
}

// Streams is how many sessions a closed loop begins with.
func (s Shape) Streams() int {
	return min(s.Concurrency, cmp.Or(s.Sessions, s.Concurrency))
}

func (s Shape) isOver(elapsed time.Duration) bool {
	return s.Duration > 0 && elapsed >= s.Duration
}

// A Schedule yields each session's number and its due time from the load's start.
// It never sees replies, so a slow server cannot move it.
type Schedule iter.Seq2[int, time.Duration]

// Constant spaces count arrivals evenly, at rate a second.
func Constant(count int, rate float64) Schedule {
	return scaled(count, rate, func() float64 { return 1 })
}

// Gamma draws the gaps between count arrivals. A burstiness of 1 is Poisson.
func Gamma(count int, rate, burstiness float64, seed uint64) Schedule {
	gaps := distuv.Gamma{Alpha: burstiness, Beta: 1, Src: rand.NewPCG(seed, 0)}
	return scaled(count, rate, gaps.Rand)
}

// Gaps are scaled a block at a time, so that a soak needs no table of them.
const arrivalBlock = 4096

// scaled makes N gaps span exactly N / rate, as `vllm bench serve` does.
func scaled(count int, rate float64, gap func() float64) Schedule {
	return func(yield func(int, time.Duration) bool) {
		sums := make([]float64, min(count, arrivalBlock)+1)
		for first := 0; first < count; first += arrivalBlock {
			n := min(count-first, arrivalBlock)
			for i := range n {
				sums[i+1] = sums[i] + max(gap(), 1e-300)
			}
			for i := range n {
				seconds := (float64(first) + sums[i]/sums[n]*float64(n)) / rate
				if !yield(first+i, time.Duration(seconds*float64(time.Second))) {
					return
				}
			}
		}
	}
}
