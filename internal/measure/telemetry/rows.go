package telemetry

import (
	"slices"
	"sort"
	"time"

	"perfdb/schema"
)

// Rows begin close together, so that a short point has some.
const firstRowGap, rowGap = 250 * time.Millisecond, time.Second

// sampleRows sums up the GPUs for the samples table, at the times when there was news of them.
func sampleRows(gpus, sensors []*track, s span) []schema.Sample {
	var rows []schema.Sample
	previous := s.from
	for gap := firstRowGap; previous.Add(gap).Before(s.to); gap = min(2*gap, rowGap) {
		now := previous.Add(gap)
		hasNews := func(t *track) bool { return t.latest(now) != t.latest(previous) }
		isUnseen := func(t *track) bool { return t.latest(now) == nil }
		if slices.ContainsFunc(gpus, hasNews) && !slices.ContainsFunc(sensors, isUnseen) {
			row := sampleRow(gpus, sensors, now)
			row.ElapsedS = now.Sub(s.from).Seconds()
			rows = append(rows, row)
		}
		previous = now
	}
	return rows
}

// latest returns the reading that held at a time. It is nil before the first, and once the source is gone.
func (t *track) latest(when time.Time) *reading {
	timed := t.timed()
	next := sort.Search(len(timed), func(i int) bool { return timed[i].by.After(when) })
	if next == 0 || when.Sub(t.lastAsked) > rowGap {
		return nil
	}
	return &timed[next-1]
}

func sampleRow(gpus, sensors []*track, now time.Time) schema.Sample {
	row := schema.Sample{SampledAt: now.UTC()}
	for _, t := range gpus {
		r := t.latest(now)
		if r == nil { // a partition may never have news of its own
			continue
		}
		keepLeast(&row.GPUClockMHz, r.clockMHz)
		keepMost(&row.GPUTemperatureC, r.celsius)
		countMostly(&row.GPUsThrottled, r.throttled)
		countMostly(&row.GPUsPowerCapped, r.capped)
	}
	watts := 0.0
	for _, t := range sensors {
		own := t.latest(now).watts
		if own <= 0 { // a part of the sum would read as a dip
			return row
		}
		watts += own
	}
	if watts > 0 {
		row.GPUPowerW = &watts
	}
	return row
}

// countMostly counts a GPU that was held back for most of the time since its last reading.
func countMostly(count **int, share float64) {
	if share == unknown {
		return
	}
	if *count == nil {
		*count = new(0)
	}
	if share >= 0.5 {
		**count++
	}
}
