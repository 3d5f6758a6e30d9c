package watch

import (
	"context"
	"time"

	"perfdb/schema"
)

// A Recording is the server's metrics over one point. Its methods are called in
// order: Start, Stop, Explain.
type Recording struct {
	server   Server
	readings []reading
	// Differences of counters need a reading from before the load and one after.
	hasFirst, hasLast bool

	start time.Time
	stop  context.CancelFunc
	done  chan struct{}
}

const (
	drainPatience = 2 * time.Second
	// Readings begin close together, so that a short point has some.
	firstInterval, interval = 50 * time.Millisecond, time.Second
)

// Begin takes the reading from before the load. With draining, it first gives the
// server a moment to drop the streams of the last point.
func (s Server) Begin(ctx context.Context, draining bool) *Recording {
	r := &Recording{server: s}
	for deadline := time.Now().Add(drainPatience); ; {
		r.readings = nil
		r.hasFirst = r.read(ctx)
		busy := r.hasFirst && orZero(r.readings[0].Running)+orZero(r.readings[0].Waiting) > 0
		if !draining || !busy || time.Now().After(deadline) || !pause(ctx, firstInterval) {
			return r
		}
	}
}

func (r *Recording) read(ctx context.Context) bool {
	if len(r.server.pages) == 0 {
		return false
	}
	metrics, err := r.server.scrape(ctx)
	if err != nil {
		return false
	}
	reading := toReading(metrics)
	reading.SampledAt = time.Now()
	r.readings = append(r.readings, reading)
	return true
}

// Start reads in the background for a point that began at start.
func (r *Recording) Start(ctx context.Context, start time.Time) {
	ctx, r.stop = context.WithCancel(ctx)
	r.start, r.done = start, make(chan struct{})
	go func() {
		defer close(r.done)
		for wait := firstInterval; len(r.server.pages) > 0 && pause(ctx, wait); wait = min(2*wait, interval) {
			r.read(ctx)
		}
	}()
}

// Stop takes the last reading and returns them all.
func (r *Recording) Stop(ctx context.Context) (samples []schema.Sample) {
	r.stop()
	<-r.done
	r.hasLast = r.read(ctx)
	for _, reading := range r.readings {
		reading.ElapsedS = max(reading.SampledAt.Sub(r.start).Seconds(), 0)
		reading.SampledAt = reading.SampledAt.UTC()
		samples = append(samples, reading.Sample)
	}
	return samples
}

func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

func orZero(count *int) int {
	if count == nil {
		return 0
	}
	return *count
}
