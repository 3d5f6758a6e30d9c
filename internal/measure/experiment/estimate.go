package experiment

import (
	"cmp"
	"time"

	"perfdb/runner"
	"perfdb/schema"
)

// The speeds that an estimate assumes of a server that it has not seen: a
// mid-sized model on one recent GPU.
const (
	promptTokS    = 10_000
	stepSeconds   = 0.015
	streamSeconds = 0.0001

	// Assumptions says the same to the user.
	Assumptions = "10,000 prompt tok/s, and 15 ms a token plus 0.1 ms for each open stream"
)

// A Forecast is what a point will send, and roughly how long that takes.
type Forecast struct {
	Requests     int // 0 where a duration ends the point
	Time         time.Duration
	OverCapacity bool
	Assumed      bool // the time rests on the assumed speeds
}

// Estimate foresees one pass over a point, without contacting the server.
func Estimate(plan runner.Plan, point runner.Point) Forecast {
	point = point.WithDefaults()
	const unknownLength = 256 // of a dataset's rows
	input, output := float64(cmp.Or(point.Input.Tokens, unknownLength)), float64(cmp.Or(point.Output.Tokens, unknownLength))
	seconds := func(s float64) time.Duration { return time.Duration(min(s, 1e9) * float64(time.Second)) }
	prefill, streams := input/promptTokS, float64(max(1, point.Concurrency))
	forecast := Forecast{Requests: point.Requests, Time: point.Duration}
	switch {
	case point.Phase == schema.PhaseDecode && plan.KVTokens > 0 && !plan.IgnoreCapacity && streams*(input+output) > float64(plan.KVTokens):
		return Forecast{OverCapacity: true}
	case point.Requests == 0:
		return forecast
	case point.Rate > 0:
		forecast.Time = seconds(float64(point.Requests) / point.Rate)
	case point.Phase == schema.PhasePrefill:
		forecast.Time, forecast.Assumed = seconds(float64(point.Requests)*prefill), true
	default:
		waves := max(1, float64(point.Requests)/streams)
		forecast.Time, forecast.Assumed = seconds(float64(point.Requests)*prefill+waves*output*(stepSeconds+streams*streamSeconds)), true
	}
	if point.Duration > 0 {
		forecast.Time = min(forecast.Time, point.Duration)
	}
	return forecast
}
