package judge

import (
	"fmt"
	"slices"
	"strings"

	"perfdb/schema"
)

// This file says when the GPUs, and not the software, may be why a gate fails. It excuses nothing.

// throttlingColumns names what it reads of a row.
var throttlingColumns = []string{"throttled_share", "power_capped_share", "gpu_clock_mhz"}

// Clocks holds the GPUs' usual clock in MHz, by workload id.
type Clocks map[string]float64

func clockOf(row *schema.Result) *float64     { return row.GPUClockMHz }
func throttledOf(row *schema.Result) *float64 { return row.ThrottledShare }
func cappedOf(row *schema.Result) *float64    { return row.PowerCappedShare }

// usualClock is the median over the rows that have one.
func (p point) usualClock() (mhz float64, known bool) {
	var clocks []float64
	for _, row := range p.rows {
		if row.GPUClockMHz != nil {
			clocks = append(clocks, *row.GPUClockMHz)
		}
	}
	if len(clocks) == 0 {
		return 0, false
	}
	slices.Sort(clocks)
	return clocks[len(clocks)/2], true
}

// goodClocks returns the clocks of the good run at a place, and of the few before it. It is nil without any.
func (t *Trail) goodClocks(place int) Clocks {
	const mostRuns = 9
	var runs []run
	for ; place >= 0 && len(runs) < mostRuns; place = t.Steps[place].lastGood {
		runs = append(runs, t.Steps[place].Rows)
		if t.Steps[place].Accepted {
			break
		}
	}
	var clocks Clocks
	for _, p := range t.scope.pointsOf(runs...) {
		if mhz, known := p.usualClock(); known {
			if clocks == nil {
				clocks = Clocks{}
			}
			clocks[p.WorkloadID] = mhz
		}
	}
	return clocks
}

// Clocks that are lower by less than this are as good as the same.
const leastClockDrop = 0.03

// A slowdown is the worst that the GPUs did at any of some points.
type slowdown struct {
	throttled     schema.Energy
	drop          float64 // of the clock, as a fraction of usualMHz
	mhz, usualMHz float64
	isCapped      bool
	places        []string
}

// add takes a usualMHz of 0 for unknown.
func (s *slowdown) add(p point, usualMHz float64) {
	share, _ := p.mean(throttledOf)
	if own := (schema.Energy{ThrottledShare: &share}); own.WasThrottled() {
		s.places = appendNew(s.places, p.Label())
		if share > orZero(s.throttled.ThrottledShare) {
			s.throttled = own
		}
	}
	mhz, known := p.mean(clockOf)
	if !known || mhz > usualMHz*(1-leastClockDrop) {
		return
	}
	s.places = appendNew(s.places, p.Label())
	if drop := 1 - mhz/usualMHz; drop > s.drop {
		capped, _ := p.mean(cappedOf)
		s.drop, s.mhz, s.usualMHz, s.isCapped = drop, mhz, usualMHz, capped >= 0.5
	}
}

// describe is "" where nothing held the GPUs back. others names the runs that had the usual clocks.
func (s *slowdown) describe(others string) string {
	var findings []string
	if s.throttled.WasThrottled() {
		findings = append(findings, fmt.Sprintf("were throttled by heat or a hardware slowdown for %.0f%% of the time",
			100**s.throttled.ThrottledShare))
	}
	if s.drop > 0 {
		text := fmt.Sprintf("ran at %.0f MHz, %.0f%% below the %.0f of %s", s.mhz, 100*s.drop, s.usualMHz, others)
		if s.isCapped {
			text += ", mostly at their power cap"
		}
		findings = append(findings, text)
	}
	if len(findings) == 0 {
		return ""
	}
	return fmt.Sprintf("%s (at %s)", strings.Join(findings, " and "), some(s.places))
}

// throttlingOf describes a failing run's GPUs, or is nil where nothing held them back.
func throttlingOf(points []point, good Clocks) *string {
	var worst slowdown
	for _, p := range points {
		worst.add(p, good[p.WorkloadID])
	}
	text := worst.describe("the good runs")
	if text == "" {
		return nil
	}
	return new("the GPUs " + text)
}

// throttling describes the GPUs of the candidates that are worse in any metric.
func (c *Comparison) throttling() *string {
	var texts []string
	for _, side := range c.Sides[1:] {
		if len(c.regressions(side.Ref)) == 0 {
			continue
		}
		var worst slowdown
		for _, row := range c.Rows {
			if p := row.pair; row.Ref == side.Ref && len(p.candidate.rows) > 0 {
				usual, _ := p.reference.usualClock()
				worst.add(p.candidate, usual)
				worst.add(p.candidate.newestRun(), usual)
			}
		}
		if text := worst.describe(c.Sides[0].Ref); text != "" {
			texts = append(texts, "the GPUs of "+side.Ref+" "+text)
		}
	}
	if len(texts) == 0 {
		return nil
	}
	return new(strings.Join(texts, "; "))
}

func (b *Baseline) clocks() Clocks {
	if b == nil {
		return nil
	}
	return b.Clocks
}
