package load

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"perfdb/schema"
)

// A Backlog holds how long each completed request was kept waiting, to show
// whether the server of an open loop falls behind.
type Backlog struct {
	// TurnsWait says that each turn waits for the last. A conversation that is held up then
	// has one request in the queue, and the work of its other turns behind that.
	TurnsWait bool

	turns       int // summed over the requests
	requests    []delay
	tokens      int
	lastArrival float32 // later turns of conversations come after it
}

// A delay is in milliseconds. A reply's own length plays no part in it.
type delay struct{ due, untilFirst, perToken float32 }

// Add counts a request that completed.
func (b *Backlog) Add(row *schema.Request) {
	tokens := max(*row.OutputTokens, 1)
	d := delay{due: float32(*row.StartMS - *row.ScheduleLag), untilFirst: float32(*row.ScheduleLag)}
	if row.TTFT != nil && row.TPOT != nil {
		d.untilFirst += float32(*row.TTFT)
		d.perToken = float32(*row.TPOT)
	} else {
		d.untilFirst += float32(*row.E2E)
	}
	b.requests = append(b.requests, d)
	b.tokens += tokens
	if row.Turn != nil {
		b.turns += *row.Turn
	}
	if row.Turn == nil || *row.Turn <= 1 {
		b.lastArrival = max(b.lastArrival, d.due)
	}
}

const (
	backlogSlices = 16
	rampSlices    = backlogSlices / 4 // at least
	fewestSlices  = 4
)

// Growth is the slope of the time that a reply of the mean length took, over the
// time of its arrival. A server that is offered 10% more than it can serve has about 0.1,
// whether it queues the rest or slows every stream. It is nil for too short a point.
func (b *Backlog) Growth() *float64 {
	if b.lastArrival <= 0 {
		return nil
	}
	end := float64(b.lastArrival)
	length := float64(b.tokens)/float64(len(b.requests)) - 1
	var cut [backlogSlices][]delay
	for _, d := range b.requests {
		if d.due <= b.lastArrival {
			at := min(max(int(d.due/b.lastArrival*backlogSlices), 0), backlogSlices-1)
			cut[at] = append(cut[at], d)
		}
	}
	streaming := func(d delay) float64 { return float64(d.perToken) * length }
	// The server is filling up until the first replies end, and emptying once nothing arrives.
	filled := median(b.requests, streaming)
	var dues, delays []float64
	for _, slice := range cut[rampSlices:] {
		if len(slice) == 0 {
			continue
		}
		due := median(slice, func(d delay) float64 { return float64(d.due) })
		if due < filled || due+median(slice, streaming) > end {
			continue
		}
		dues = append(dues, due)
		delays = append(delays, median(slice, func(d delay) float64 { return float64(d.untilFirst) + streaming(d) }))
	}
	if len(dues) < fewestSlices {
		return nil
	}
	_, slope := stat.LinearRegression(dues, delays, nil, false)
	if b.TurnsWait { // on average as many turns are to come as have been
		slope *= float64(b.turns) / float64(len(b.requests))
	}
	return &slope
}

func median(delays []delay, of func(delay) float64) float64 {
	values := make([]float64, len(delays))
	for i, d := range delays {
		values[i] = of(d)
	}
	slices.Sort(values)
	return schema.Percentile(values, 50)
}
