//go:build linux

package main

import (
	"context"
	"fmt"
	"math"

	"perfdb/internal/output/view"
)

// A client times a load truly if its errors are within these.
const (
	trueMedianMS    = 1
	trueP99MS       = 5
	trueTPOTPercent = 1
)

var rungs = []int{500, 1000, 1500, 2000, 2500, 3000, 4000, 6000, 8000}

// capacity raises each client's load until it misreads, or the server cannot keep the pace.
func capacity(ctx context.Context, b *bench) {
	var all results
	var verdicts []string
	for _, c := range timing {
		if climbed, verdict := b.climb(ctx, c); len(climbed) > 0 {
			all = append(all, climbed...)
			verdicts = append(verdicts, verdict)
		}
	}
	heading := fmt.Sprintf("Streams of 50 tokens a second that one core times truly: TTFT within %d ms at the median and %d ms at p99, TPOT within %d%%, in one of %d tries",
		trueMedianMS, trueP99MS, trueTPOTPercent, triesARung)
	b.table(heading, all, streamsColumn, figure("TTFT p50 error ms", ttftError), figure("TTFT p99 error ms", ttftP99Error),
		figure("TPOT p50 error %", tpotErrorPercent), cpuColumn, serverColumn, warnedColumn)
	for _, verdict := range verdicts {
		b.out.Line(view.Plain, verdict)
	}
}

// One pause of the machine spoils a run's p99, so a load must fail so many times to end the climb.
const triesARung = 2

func (b *bench) climb(ctx context.Context, c client) (climbed results, verdict string) {
	held := 0
	for _, streams := range rungs {
		l := paced(streams, 50, 50, 3)
		l.streams = 0 // a cap would lighten the load of a client that falls behind
		for try := 1; held < streams; try++ {
			measured := b.measure(ctx, shareOfBounds, trial{view.Count(streams, "stream"), c, l})
			if len(measured) == 0 {
				return nil, ""
			}
			climbed = append(climbed, measured...)
			fault := faultOf(measured[0], float64(streams)*b.scale)
			if fault == "" {
				held = streams
			} else if try == triesARung {
				return climbed, fmt.Sprintf("%s timed %s truly; at %s, %s.", c.title, view.Count(held, "stream"), view.OptionalInt(&streams), fault)
			}
		}
	}
	return climbed, fmt.Sprintf("%s timed %s truly, which is the most that was tried.", c.title, view.Count(held, "stream"))
}

func ttftP99Error(r result) float64 { return r.ttftP99 - r.truth.TTFTP99 }

// shareOfBounds is over 1 where any error is past its bound.
func shareOfBounds(r result) float64 {
	return max(math.Abs(ttftError(r))/trueMedianMS, math.Abs(ttftP99Error(r))/trueP99MS, math.Abs(tpotErrorPercent(r))/trueTPOTPercent)
}

// faultOf says why a run does not show that the client can time so many streams, or returns "".
func faultOf(r result, streams float64) string {
	gapMS := r.load.Gap.Seconds() * 1000
	switch {
	case r.err != nil || r.failed > 0:
		return "the run failed"
	case r.truth.TPOTP50 > 1.05*gapMS:
		return "the server fell behind its pace"
	case shareOfBounds(r) > 1:
		return "its error passed a bound"
	case float64(r.truth.PeakStreams) < 0.9*streams:
		return "it did not open that many"
	}
	return ""
}
