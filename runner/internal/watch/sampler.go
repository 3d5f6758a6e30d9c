package watch

import (
	"context"
	"time"

	"perfdb/schema"
)

// A Sampler is the runner.Sampler that reads a server's metrics over one point.
type Sampler struct {
	Server   Server
	Draining bool           // the server may still hold streams of the last point
	Traffic  func() Traffic // called by Explain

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

// Prepare takes the reading from before the load. It first gives a draining
// server a moment to drop its streams.
func (s *Sampler) Prepare(ctx context.Context) {
	deadline := time.Now().Add(drainPatience)
	for {
		s.readings = nil
		s.hasFirst = s.read(ctx)
		busy := s.hasFirst && orZero(s.readings[0].Running)+orZero(s.readings[0].Waiting) > 0
		if !s.Draining || !busy || time.Now().After(deadline) || !pause(ctx, firstInterval) {
			return
		}
	}
}

func (s *Sampler) read(ctx context.Context) bool {
	if len(s.Server.pages) == 0 {
		return false
	}
	reading, err := s.Server.read(ctx)
	if err != nil {
		return false
	}
	reading.SampledAt = time.Now()
	s.readings = append(s.readings, reading)
	return true
}

// Start reads in the background for a point that began at start.
func (s *Sampler) Start(ctx context.Context, start time.Time) {
	ctx, s.stop = context.WithCancel(ctx)
	s.start = start
	s.done = make(chan struct{})
	go func() {
		defer close(s.done)
		for wait := firstInterval; len(s.Server.pages) > 0 && pause(ctx, wait); wait = min(2*wait, interval) {
			s.read(ctx)
		}
	}()
}

// Stop takes the last reading and returns them all.
func (s *Sampler) Stop(ctx context.Context) (samples []schema.Sample) {
	s.stop()
	<-s.done
	s.hasLast = s.read(ctx)
	for _, reading := range s.readings {
		reading.ElapsedS = max(reading.SampledAt.Sub(s.start).Seconds(), 0)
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
