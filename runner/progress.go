package runner

import (
	"time"

	"perfdb/runner/internal/load"
	"perfdb/schema"
)

// Progress is the state of the current point.
type Progress struct {
	Workload schema.Workload
	Step     int  // from 1, over points and repeats
	Steps    int  // 0 during a search, whose length is unknown
	WarmUp   bool // nothing is measured yet
	// Confirming marks the longer point with which a search tests its answer.
	Confirming bool
	// Probing marks the fidelity probe, which has only Fraction and Elapsed.
	Probing bool

	Fraction   float64 // of the point, 0 to 1
	Elapsed    time.Duration
	Completed  int
	Failed     int
	Active     int
	OutputTokS float64 // recent
	TTFT       float64 // a recent median in milliseconds; 0 before the first token
}

// A progressMeter tells a caller how one point is going.
type progressMeter struct {
	to    func(Progress) // may be nil
	point Progress       // the fields that do not change
}

const recentReports = 10 // what Progress.OutputTokS covers

// follow returns a function that reports on a load. complete adds to each report
// what the load does not know.
func (p progressMeter) follow(l *load.Load, complete func(*Progress)) func() {
	if p.to == nil {
		return func() {}
	}
	type mark struct {
		at     time.Time
		tokens int64
	}
	var recent []mark
	return func() {
		now := mark{time.Now(), l.Meter.Tokens.Load()}
		recent = append(recent[max(len(recent)-recentReports, 0):], now)
		state := p.point
		state.Elapsed = now.at.Sub(l.Start)
		state.Active = l.Active()
		if span := now.at.Sub(recent[0].at); span > 0 {
			state.OutputTokS = float64(now.tokens-recent[0].tokens) / span.Seconds()
		}
		complete(&state)
		p.to(state)
	}
}
