package telemetry

import (
	"fmt"
	"math"
	"slices"

	"perfdb/schema"
)

// mean averages a value over the readings of a span that have it.
func (t *track) mean(s span, of func(*values) float64) (mean float64, known bool) {
	var sum, seconds float64
	inside := s.inside(t.timed())
	for i := range inside {
		until := s.to
		if i+1 < len(inside) {
			until = inside[i+1].at()
		}
		if value := of(&inside[i].values); value != unknown {
			length := until.Sub(inside[i].at()).Seconds()
			sum += value * length
			seconds += length
		}
	}
	return sum / seconds, seconds > 0
}

func workingClock(v *values) float64 {
	if v.isIdle() || v.clockMHz == 0 {
		return unknown
	}
	return v.clockMHz
}

// explainHealth gives a row the figures of its worst GPU, since one slow GPU holds back all the others.
func explainHealth(row *schema.Result, gpus []*track, s span) {
	var mostThrottled *track
	for _, t := range gpus {
		if clock, known := t.mean(s, workingClock); known {
			keepLeast(&row.GPUClockMHz, math.Round(clock))
		}
		if share, known := t.mean(s, func(v *values) float64 { return v.capped }); known {
			keepMost(&row.PowerCappedShare, share)
		}
		if share, known := t.mean(s, func(v *values) float64 { return v.throttled }); known {
			keepMost(&row.ThrottledShare, share)
			if share == *row.ThrottledShare {
				mostThrottled = t
			}
		}
		for _, r := range s.inside(t.timed()) {
			keepMost(&row.GPUTemperatureMaxC, r.celsius)
		}
	}
	if slices.ContainsFunc(gpus, func(t *track) bool { return t.hasStalled(s.to) }) {
		// The rest of the point may have been worse, so only what was wrong already is known.
		if !row.WasThrottled() {
			row.ThrottledShare = nil
		}
		row.PowerCappedShare, row.GPUClockMHz, row.GPUTemperatureMaxC = nil, nil, nil
	}
	if row.WasThrottled() {
		row.Warnings = append(row.Warnings, fmt.Sprintf(
			"%s was throttled by heat or a hardware slowdown; see throttled_share", mostThrottled))
	}
}

func keepLeast(kept **float64, value float64) {
	if value != unknown && (*kept == nil || value < **kept) {
		*kept = &value
	}
}

func keepMost(kept **float64, value float64) {
	if value != unknown && (*kept == nil || value > **kept) {
		*kept = &value
	}
}
