package telemetry

import (
	"fmt"
	"math"
	"slices"
	"time"

	"perfdb/schema"
)

// whyTooFew names the cause and the remedy, in words that are the same from point to point.
func (s *sampler) whyTooFew(during span, phase string) error {
	for _, f := range s.feeds {
		if err := f.failure(during.to); err != nil {
			return err
		}
	}
	sensors := slices.DeleteFunc(s.tracks(), func(t *track) bool { return !t.hasPower() })
	var slowest time.Duration
	isUntimed := false
	for _, t := range sensors {
		if t.hasStalled(during.to) {
			return fmt.Errorf("the readings of %s stopped or froze during the point; check that GPU and what reports on it", t)
		}
		slowest = max(slowest, t.period())
		isUntimed = isUntimed || t.period() == 0
	}
	isSlow := slowest > longestWait || isUntimed && during.seconds() > 2*longestWait.Seconds()
	switch {
	case s.isLocal() || !isSlow:
		return fmt.Errorf("the point is too short, or its power too unsteady, for a figure within 3%%; "+
			"make it longer, as with %s", lengthening(during, phase))
	case isUntimed:
		return tooSeldom(sensors, 0)
	}
	return tooSeldom(sensors, slowest)
}

// lengthening gives a flag that makes a point much longer.
func lengthening(during span, phase string) string {
	switch seconds := during.seconds(); {
	case phase == schema.PhasePrefill: // beside other phases it takes no duration
		return "more --requests"
	case seconds < 20:
		return "--duration 30s"
	case seconds < 80:
		return "--duration 2m"
	case seconds < 400:
		return "--duration 10m"
	}
	return "twice the --duration"
}

// tooSeldom takes a period of 0 for unknown.
func tooSeldom(sensors []*track, period time.Duration) error {
	refreshes := 40.0
	if slices.ContainsFunc(sensors, func(t *track) bool { return t.mayBeLate }) {
		refreshes = 80
	}
	cause := "the exporter refreshed too seldom for the point"
	remedy := fmt.Sprintf("make the point last %.0f refreshes", refreshes)
	if seconds := math.Round(period.Seconds()); seconds > 0 {
		cause = fmt.Sprintf("the exporter refreshes only every %.0f s", seconds)
		remedy = fmt.Sprintf("make the point last %.0f min", math.Ceil(refreshes*seconds/60))
	}
	if slices.ContainsFunc(sensors, func(t *track) bool { return !t.hasCounter() }) { // then no length is enough
		remedy = "add the energy counter to its fields and " + remedy
	}
	if slices.ContainsFunc(sensors, func(t *track) bool { return t.isAMD }) {
		return fmt.Errorf("%s; %s", cause, remedy)
	}
	return fmt.Errorf("%s; start dcgm-exporter with -c 1000, or %s", cause, remedy)
}

func (t *track) hasCounter() bool {
	return slices.ContainsFunc(t.readings, func(r reading) bool { return r.joules > 0 })
}
