package runner

import (
	"time"

	"perfdb/schema"
)

// A Sink receives a run's rows as they are made. Its methods are never called
// at the same time, nor from a goroutine that times a stream. An error from one
// ends the run.
type Sink interface {
	// Request receives each measured request of the current point.
	Request(row schema.Request) error
	// Point ends a point. The row has its position (without the launch),
	// workload, outcome and numbers; the run and setup are the caller's to add.
	// A point that is interrupted never ends, and its requests are to be dropped.
	Point(row schema.Result, samples []schema.Sample) error
}

// Options are what a caller may add to a run.
type Options struct {
	// Progress, if set, is called when a point starts and then a few times a
	// second, never at the same time as the sink.
	Progress func(Progress)
	// Finished holds rows of an earlier try at the same plan. Their points are
	// neither measured nor sent to the sink, and a search takes them as answers.
	Finished []schema.Result
}

// Progress is the state of the current point.
type Progress struct {
	Workload schema.Workload
	Step     int  // from 1, over points and repeats
	Steps    int  // 0 during a search, whose length is unknown
	WarmUp   bool // nothing is measured yet

	Fraction   float64 // of the point, 0 to 1
	Elapsed    time.Duration
	Completed  int
	Failed     int
	Active     int
	OutputTokS float64 // recent
	TTFT       float64 // a recent median in milliseconds; 0 before the first token
}
