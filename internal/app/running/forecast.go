package running

import (
	"cmp"
	"time"

	"perfdb/runner"
	"perfdb/schema"
)

// The speeds that a forecast assumes of a server that it has not seen: a
// mid-sized model on one recent GPU.
const (
	promptTokS    = 10_000
	stepSeconds   = 0.015
	streamSeconds = 0.0001

	// assumptions says the same to the user.
	assumptions = "10,000 prompt tok/s, and 15 ms a token plus 0.1 ms for each open stream"

	unknownLength = 256 // of a dataset's rows

	// A search takes about so many times as long as the point that it starts from.
	// Random arrivals need long points to find the edge, besides the one that confirms it.
	searchTimes, randomSearchTimes = 15, 50
)

// A Forecast is what a plan will send, and roughly how long that takes.
type Forecast struct {
	Points   []PlannedPoint
	Time     time.Duration // of all repeats and pauses, without the time to start servers
	Launches int           // of servers that perfdb will start
	Notes    []string      // on the files that it reads
	Budget   int           // the most launches, where --repeat auto may add to those

	// SearchTime is how long the searches take that start from the points, or 0 if there are none.
	SearchTime time.Duration

	ForOneGPU       bool // the concurrency is per GPU, and their number is not known yet
	UnknownCapacity bool // decode cells may yet be skipped
}

// A PlannedPoint is one pass over a point.
type PlannedPoint struct {
	schema.Workload
	Run, Model string
	Point      int
	Repeats    int

	Requests     int           // 0 where a duration ends the point
	Duration     time.Duration // 0 where a number of requests does
	OverCapacity bool
	Time         time.Duration
	Assumed      bool // Time rests on the assumed speeds

	Trace     *runner.TraceSummary // nil unless it replays one
	TracePath string
	Speed     float64
}

// Forecast reads the dataset files and traces, and contacts no server.
func (p Plan) Forecast() (Forecast, error) {
	var f Forecast
	trials := p.pending()
	for _, trial := range trials {
		job := trial.Job
		preview, err := job.Preview()
		if err != nil {
			return Forecast{}, err
		}
		f.Notes = preview.Notes // every trial reads the same files
		for i, point := range job.Points {
			planned := planPoint(job.Plan, point)
			planned.Workload = preview.Points[i].Workload
			if trace := preview.Points[i].Trace; trace != nil {
				planned.planReplay(point.WithDefaults(), trace)
			}
			if point.HasTurns() {
				planned.planConversations(point.WithDefaults())
			}
			planned.Run = trial.Labels.Name
			planned.Point = i
			f.Points = append(f.Points, planned)
			f.Time += (planned.Time + job.Pause) * time.Duration(job.Repeat)
			if job.FindMax {
				f.SearchTime += searchTime(point.WithDefaults(), planned.Time*time.Duration(job.Repeat))
			}
			if point.Phase == schema.PhaseDecode && job.KVTokens == 0 && !job.IgnoreCapacity {
				f.UnknownCapacity = true
			}
		}
		if trial.Start != "" {
			f.Launches += job.Repeat
		}
	}
	first := trials[0].Job
	f.Time -= first.Pause // none follows the last point
	if p.isSequential() {
		f.Budget = p.budget()
	}
	f.ForOneGPU = len(first.PerGPU) > 0 && first.Setup.GPUs == 0
	return f, nil
}

func searchTime(point runner.Point, first time.Duration) time.Duration {
	times := float64(searchTimes)
	if point.Rate > 0 && point.Arrival != runner.ArrivalConstant {
		times = randomSearchTimes
	}
	return time.Duration(min(first.Seconds()*times, 1e9) * float64(time.Second))
}

func planPoint(plan runner.Plan, point runner.Point) PlannedPoint {
	planned := PlannedPoint{Model: plan.Model, Repeats: plan.Repeat}
	point = point.WithDefaults()
	planned.Duration = point.Duration
	if point.Phase == schema.PhaseDecode && plan.KVTokens > 0 && !plan.IgnoreCapacity {
		planned.OverCapacity = point.Concurrency*(point.Input.Tokens+point.Output.Tokens) > plan.KVTokens
	}
	switch {
	case planned.OverCapacity:
	case point.Requests == 0:
		planned.Time = point.Duration
	default:
		planned.Requests = point.Requests
		planned.Assumed = point.Rate == 0
		planned.Time = time.Duration(min(secondsToSend(point), 1e9) * float64(time.Second))
		if point.Duration > 0 {
			planned.Time = min(planned.Time, point.Duration)
		}
	}
	return planned
}

func secondsToSend(point runner.Point) float64 {
	requests := float64(point.Requests)
	if point.Rate > 0 {
		return requests / point.Rate
	}
	prefill := requests * float64(cmp.Or(point.Input.Tokens, unknownLength)) / promptTokS
	if point.Phase == schema.PhasePrefill {
		return prefill
	}
	streams := float64(max(1, point.Concurrency))
	waves := max(1, requests/streams)
	steps := waves * float64(cmp.Or(point.Output.Tokens, unknownLength))
	return prefill + steps*(stepSeconds+streams*streamSeconds)
}
