package runner

import (
	"context"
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
	// A point that is interrupted never ends, and its requests are to be dropped,
	// unless Options.KeepInterrupted is set.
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
	// Repeats, if set, are the passes to measure, numbered as in the rows. They
	// take the place of 0 to Plan.Repeat − 1.
	Repeats []int
	// StartFrom holds workloads at which earlier searches ended. A search over the
	// load of one begins there, with small steps.
	StartFrom []schema.Workload
	// KeepInterrupted ends a point that the context cuts short, if any of its
	// requests had finished. Its row has the status interrupted and no metrics.
	KeepInterrupted bool
	// Samplers watch each measured point, beside the server's /metrics.
	Samplers []Sampler
}

// A Sampler gathers evidence while a point is measured. For each point its methods
// are called in order, and never at the same time. Samplers stop in the reverse
// of the order in which they start. What one cannot read it leaves NULL.
type Sampler interface {
	// Prepare follows the warm-up. The clock has not started, so it may take time.
	Prepare(ctx context.Context)
	// Start says when the clock started. The load waits for it, so it must not block.
	Start(ctx context.Context, start time.Time)
	// Stop follows every Start, even if the point is interrupted. It returns any
	// rows for the samples table; the runner sets their point and repeat.
	Stop(ctx context.Context) []schema.Sample
	// Explain adds columns and warnings to the point's row, if its status is ok.
	Explain(row *schema.Result)
}

// A WindowSampler is a Sampler that must know what a row's rates stand for.
type WindowSampler interface {
	Sampler
	// SetWindow comes just before Explain.
	SetWindow(window Window)
}

// A Window is the time over which a point's throughput is counted: from the first
// send to the last reply or, in the decode phase, while the streams are held open.
type Window struct {
	From, To time.Time
	// These are the server's work in it that the throughput leaves out, from 0 to 1.
	OthersShare float64 // of its output tokens, those for other clients; 0 without /metrics
	FailedShare float64 // of the time that requests were open, that of the failed ones
}
