package running

import (
	"time"

	"perfdb/runner"
	"perfdb/schema"
)

// How much of a point must be done before its own speed says how long it will take.
const tellingFraction = 0.25

// A Pace tells how long the rest of one server's points will take. A point takes as long as it
// did before, or as its duration or rate says. Any other is forecast, and the forecast is scaled
// by how far it was off for the latest such point, so no estimate rests on assumed speeds alone.
type Pace struct {
	MaySkip bool // cells that exceed the KV cache are not run

	points []PlannedPoint
	pause  time.Duration
	took   map[int]time.Duration // by point
	scale  float64               // 0 until a forecast has been put to the test

	fraction float64 // of the point under way, when it last moved
}

// Pace reads no file, and so knows a trace's length only once it has been played.
func (p Plan) Pace() *Pace {
	job := p.Trials[0].Job
	pace := &Pace{pause: job.Pause, took: map[int]time.Duration{}}
	for _, point := range job.Points {
		var planned PlannedPoint
		if point.Trace == "" {
			planned = planPoint(job.Plan, point)
		}
		if point.HasTurns() {
			planned.planConversations(point.WithDefaults())
		}
		pace.points = append(pace.points, planned)
		if point.Phase == schema.PhaseDecode && job.KVTokens == 0 && !job.IgnoreCapacity {
			pace.MaySkip = true
		}
	}
	return pace
}

// Finished learns from a point.
func (p *Pace) Finished(row schema.Result) {
	p.fraction = 0
	switch {
	case row.SearchStep != "" || row.Point >= len(p.points):
	case row.Status == schema.StatusOverCapacity:
		p.points[row.Point].OverCapacity = true
	case row.Status == schema.StatusOK && row.DurationS != nil:
		p.learn(row.Point, time.Duration(*row.DurationS*float64(time.Second)))
	}
}

func (p *Pace) learn(point int, took time.Duration) {
	p.took[point] = took
	if planned := p.points[point]; planned.Assumed && planned.Time > 0 {
		p.scale = float64(took) / float64(planned.Time)
	}
}

// Left returns 0 where it cannot tell, as during a search.
func (p *Pace) Left(state runner.Progress) time.Duration {
	if state.Steps == 0 || state.Step == 0 || len(p.points) == 0 {
		return 0
	}
	// Replies come in waves, so the speed so far is right only just after one.
	if state.Fraction >= tellingFraction && state.Fraction != p.fraction && !state.WarmUp {
		p.fraction = state.Fraction
		p.learn((state.Step-1)%len(p.points), time.Duration(float64(state.Elapsed)/state.Fraction))
	}
	var left time.Duration
	for step := state.Step; step <= state.Steps; step++ {
		expected, known := p.expected((step - 1) % len(p.points))
		if !known {
			return 0
		}
		if step == state.Step {
			left += max(0, expected-state.Elapsed)
		} else if expected > 0 {
			left += p.pause + expected
		}
	}
	return left
}

func (p *Pace) expected(point int) (expected time.Duration, known bool) {
	planned := p.points[point]
	switch took, measured := p.took[point]; {
	case planned.OverCapacity:
		return 0, true
	case measured:
		return took, true
	case planned.Assumed:
		return time.Duration(p.scale * float64(planned.Time)), p.scale > 0
	}
	return planned.Time, planned.Time > 0
}
