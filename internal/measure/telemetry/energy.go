package telemetry

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"perfdb/schema"
)

// tolerance is how far a figure may be from what the readings allow. It leaves a
// part of the promised 3% for what they cannot show, such as a brief peak.
const tolerance = 0.027

// An estimate is the joules of a span, with the least and the most that the readings allow.
type estimate struct {
	joules, least, most float64
	method              string
}

func (e *estimate) add(other estimate) {
	e.joules += other.joules
	e.least += other.least
	e.most += other.most
	if e.method != schema.EnergyFromPower {
		e.method = other.method
	}
}

// figure returns the joules nearest to the estimate that are within tolerance of all that it allows.
func (e estimate) figure() (joules float64, exists bool) {
	low, high := e.most*(1-tolerance), e.least*(1+tolerance)
	return min(max(e.joules, low), high), low <= high && e.least > 0
}

var errTooFew = errors.New("too few readings")

// energyOf gives the joules of some GPUs in a span, and their method.
func energyOf(sensors []*track, s span) (joules float64, method string, err error) {
	var total estimate
	for _, t := range sensors {
		own, err := t.energy(s)
		if err != nil {
			return 0, "", err
		}
		total.add(own)
	}
	joules, exists := total.figure()
	if !exists {
		return 0, "", errTooFew
	}
	return joules, total.method, nil
}

// energy prefers the counter, which misses nothing between two readings. Some GPUs'
// counters are wrong, so it is held against the power.
func (t *track) energy(s span) (estimate, error) {
	const slack, brokenBy = 1.1, 2
	integral, hasIntegral := t.integratePower(s)
	counted, err := t.countEnergy(s)
	switch {
	case err != nil && hasIntegral:
		return integral, nil
	case err != nil:
		return estimate{}, err
	}
	least, most := t.powerRange()
	if hasIntegral {
		least, most = integral.least/s.seconds(), integral.most/s.seconds()
	}
	excess := max(counted.least/s.seconds()/most, least/(counted.most/s.seconds()))
	switch {
	case most == 0, excess <= slack, !hasIntegral && excess <= brokenBy:
		return counted, nil
	case excess > brokenBy && hasIntegral:
		return integral, nil
	}
	return estimate{}, fmt.Errorf("the energy counter of %s disagrees with its power; "+
		"if the counter is wrong, leave it out of the exporter's fields", t)
}

// powerRange is 0 to 0 without a reading of power.
func (t *track) powerRange() (least, most float64) {
	for _, r := range t.readings {
		if r.watts > 0 && (least == 0 || r.watts < least) {
			least = r.watts
		}
		most = max(most, r.watts)
	}
	return least, most
}

const fewestRefreshes = 3

// countEnergy bounds the counter at both ends of the span. Between two refreshes it is
// known only not to fall, and not to rise faster than the GPU can draw.
func (t *track) countEnergy(s span) (estimate, error) {
	var steps []reading
	for _, r := range t.readings {
		switch {
		case r.joules == unknown:
		case len(steps) == 0:
			r.after = time.Time{} // an earlier answer may have lacked the field
			steps = append(steps, r)
		case r.joules < steps[len(steps)-1].joules:
			return estimate{}, fmt.Errorf("the energy counter of %s fell, as it does when the driver restarts", t)
		case r.joules > steps[len(steps)-1].joules:
			steps = append(steps, r)
		}
	}
	inside := s.inside(steps)
	if len(inside) < fewestRefreshes {
		return estimate{}, errTooFew
	}
	first, last := inside[0], inside[len(inside)-1]
	meanWatts := (last.joules - first.joules) / last.at().Sub(first.at()).Seconds()

	const unseenPeak = 1.15
	_, peak := t.powerRange()
	peak = max(peak, meanWatts)
	var longestGap time.Duration
	for i := 2; i < len(steps); i++ {
		gap := steps[i].by.Sub(steps[i-1].after)
		longestGap = max(longestGap, gap)
		peak = max(peak, (steps[i].joules-steps[i-1].joules)/gap.Seconds())
	}
	peak *= unseenPeak
	steps[0].after = steps[0].by.Add(-longestGap)

	// What is shown late lies that much later on the exporter's clock, at both ends alike.
	const delays = 4
	e := estimate{least: math.Inf(1), most: math.Inf(-1), method: schema.EnergyFromCounter}
	lateness := t.lateness()
	for i := range delays + 1 {
		shown := s.later(lateness * time.Duration(i) / delays)
		leastBefore, mostBefore := counterAt(steps, shown.from, peak)
		leastAfter, mostAfter := counterAt(steps, shown.to, peak)
		e.least = min(e.least, leastAfter-mostBefore)
		e.most = max(e.most, mostAfter-leastBefore)
	}
	e.joules = min(max(meanWatts*s.seconds(), e.least), e.most)
	return e, nil
}

// counterAt returns the least and the most that a counter can have stood at.
func counterAt(steps []reading, when time.Time, peakWatts float64) (least, most float64) {
	least, most = math.Inf(-1), math.Inf(1)
	for _, step := range steps {
		least = max(least, step.joules-peakWatts*max(step.by.Sub(when).Seconds(), 0))
		most = min(most, step.joules+peakWatts*max(when.Sub(step.after).Seconds(), 0))
	}
	return min(least, most), max(least, most)
}

const (
	// Power says nothing of the time between two readings, so they must be many and close.
	fewestPowerReadings = 20
	longestPowerGap     = 3 * time.Second
	// A mean over the last second trails the draw by half of that.
	averagingLagS = 0.5
)

// integratePower joins the readings by straight lines. Its doubt comes from how much they differ.
func (t *track) integratePower(s span) (e estimate, possible bool) {
	readings := slices.DeleteFunc(slices.Clone(t.timed()), func(r reading) bool { return r.watts <= 0 })
	if len(s.inside(readings)) < fewestPowerReadings {
		return estimate{}, false
	}
	least, most := t.powerRange()
	first, last := readings[0], readings[len(readings)-1]
	head, tail := s.overlap(s.from, first.at()), s.overlap(last.at(), s.to)
	if max(head, tail) > longestPowerGap.Seconds() {
		return estimate{}, false
	}
	joules := head*first.watts + tail*last.watts
	doubt := head*max(first.watts, most-first.watts) + tail*max(last.watts, most-last.watts)
	doubt += t.lateness().Seconds() * (most - least)
	if t.averagesPower {
		doubt += averagingLagS * (most - least)
	}

	var misses, squares float64 // of the changes between readings, each times its length
	for i := 1; i < len(readings); i++ {
		before, after := &readings[i-1], &readings[i]
		length := s.overlap(before.at(), after.at())
		if length == 0 {
			continue
		}
		gap := after.at().Sub(before.at())
		if gap > longestPowerGap {
			return estimate{}, false
		}
		joules += length * (before.watts + after.watts) / 2
		miss := length * math.Abs(after.watts-before.watts)
		if before.at().Before(s.from) || after.at().After(s.to) { // the load begins or ends in it
			doubt += miss / 2
			continue
		}
		misses += miss
		squares += miss * miss
	}
	// A few changes may all fall at the worst time. Many average out, as noise does.
	const sigmas = 3.5
	doubt += min(misses/2, sigmas*math.Sqrt(squares/2))
	return estimate{joules, joules - doubt, joules + doubt, schema.EnergyFromPower}, true
}
