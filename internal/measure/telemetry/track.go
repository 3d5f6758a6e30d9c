package telemetry

import (
	"path"
	"slices"
	"sort"
	"time"
)

// unknown stands for a value that a source did not give. No real one is negative.
const unknown = -1

// values are what a source says of a GPU at one time.
type values struct {
	watts, joules float64
	clockMHz      float64
	celsius       float64
	busyPct       float64
	usedMiB       float64
	// throttled and capped are the share of the time since the last reading, or 0 or 1 for an instant.
	throttled, capped float64
	// AMD counts ticks, and those of them in which a limit held the GPU back.
	ticks, throttledTicks, cappedTicks float64
}

var noValues = values{unknown, unknown, unknown, unknown, unknown, unknown, unknown, unknown, unknown, unknown, unknown}

// NVIDIA's reasons for a lower clock.
const (
	reasonPowerCap = 0x4
	// A hardware slowdown, heat as software and as hardware sees it, and the power brake.
	reasonsThrottled = 0x8 | 0x20 | 0x40 | 0x80
)

func (v *values) setReasons(mask uint64) {
	v.throttled = float64(min(mask&reasonsThrottled, 1))
	v.capped = float64(min(mask&reasonPowerCap, 1))
}

// within returns a number that a sensor can have read. DCGM's blanks are huge ones.
func within(number, most float64) float64 {
	if number >= 0 && number <= most {
		return number
	}
	return unknown
}

const (
	mostWatts   = 10_000
	mostMHz     = 10_000
	mostCelsius = 200
	mostMiB     = 1 << 24
	mostCount   = 9e18
)

// A device is a GPU, or a part of one that a program sees as a GPU.
type device struct {
	key         string // the same in every source that lists it
	board       string // shared by the parts of one card
	index, uuid string
	host        string
	pods        []pod
	isPart      bool // it may repeat its board's power
	isAMD       bool
	// averagesPower is set where its power may be a mean of the last second.
	averagesPower bool
	// mayBeLate is set where its values may appear up to one refresh after they were measured.
	mayBeLate bool
}

type pod struct{ namespace, name string }

func (p pod) String() string { return path.Join(p.namespace, p.name) }

func (d *device) String() string {
	if d.host == "" {
		return "GPU " + d.index
	}
	return "GPU " + d.index + " of " + d.host
}

// A report is one answer of a source.
type report struct {
	asked, answered time.Time
	isFresh         bool // it was measured for this answer, and is not from a cache
	gpus            []gpuReport
	err             error
}

type gpuReport struct {
	device
	values
}

// A reading is values that were measured at some time between two others. An
// exporter repeats them until it refreshes, and does not say when it did.
type reading struct {
	values
	after, by time.Time // after is zero where the age is unknown
}

func (r *reading) at() time.Time { return r.by.Add(-r.by.Sub(r.after) / 2) }

// A track is the readings of one device over a point, oldest first.
type track struct {
	device
	readings  []reading
	lastAsked time.Time
}

func (t *track) add(r *report, v values) {
	next := reading{values: v, after: t.lastAsked, by: r.answered}
	if r.isFresh {
		next.after = r.asked
	}
	t.lastAsked = r.asked
	if len(t.readings) > 0 {
		last := &t.readings[len(t.readings)-1]
		if v.ticks != unknown {
			next.throttled, next.capped = last.throttled, last.capped
		}
		if !r.isFresh && next.values == last.values {
			return
		}
		if ticks := v.ticks - last.ticks; last.ticks != unknown && ticks > 0 {
			next.throttled = shareOfTicks(last.throttledTicks, v.throttledTicks, ticks)
			next.capped = shareOfTicks(last.cappedTicks, v.cappedTicks, ticks)
		}
	}
	t.readings = append(t.readings, next)
}

func shareOfTicks(before, after, ticks float64) float64 {
	if before == unknown || after < before {
		return unknown
	}
	return min((after-before)/ticks, 1)
}

// timed returns the readings whose age is known.
func (t *track) timed() []reading {
	if len(t.readings) > 0 && t.readings[0].after.IsZero() {
		return t.readings[1:]
	}
	return t.readings
}

func (t *track) hasPower() bool {
	return slices.ContainsFunc(t.readings, func(r reading) bool { return r.watts > 0 || r.joules > 0 })
}

// period is the usual time between two readings, or 0 where there are too few to tell.
func (t *track) period() time.Duration {
	timed := t.timed()
	var gaps []time.Duration
	for i := 1; i < len(timed); i++ {
		gaps = append(gaps, timed[i].at().Sub(timed[i-1].at()))
	}
	if len(gaps) == 0 {
		return 0
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}

// lateness is the most by which its values may trail the GPU.
func (t *track) lateness() (refresh time.Duration) {
	if !t.mayBeLate {
		return 0
	}
	// Two readings in a row are at least one refresh apart, so the closest two bound it.
	timed := t.timed()
	for i := 1; i < len(timed); i++ {
		if gap := timed[i].by.Sub(timed[i-1].after); i == 1 || gap < refresh {
			refresh = gap
		}
	}
	return refresh
}

// hasStalled reports whether its sensors, which used to give news, fell silent well before a time.
func (t *track) hasStalled(end time.Time) bool {
	const missedRefreshes, shortestStall = 3, 2 * time.Second
	period := t.period()
	silence := end.Sub(t.readings[len(t.readings)-1].by)
	return t.hasPower() && period > 0 && silence > max(missedRefreshes*period, shortestStall)
}

// A span is the stretch of time that a point's numbers stand for.
type span struct{ from, to time.Time }

func (s span) seconds() float64 { return s.to.Sub(s.from).Seconds() }

func (s span) later(by time.Duration) span { return span{s.from.Add(by), s.to.Add(by)} }

// overlap returns the seconds that another stretch has in common with it.
func (s span) overlap(from, to time.Time) float64 {
	return max(min(to.Sub(s.from), s.to.Sub(s.from))-max(from.Sub(s.from), 0), 0).Seconds()
}

// inside returns those of some timed readings that were surely taken within the span.
func (s span) inside(readings []reading) []reading {
	first := sort.Search(len(readings), func(i int) bool { return !readings[i].after.Before(s.from) })
	end := sort.Search(len(readings), func(i int) bool { return readings[i].by.After(s.to) })
	return readings[first:max(first, end)]
}
