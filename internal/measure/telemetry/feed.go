package telemetry

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// A source reports on GPUs until ctx ends. ending is closed when the point is over.
type source interface {
	fmt.Stringer
	watch(ctx context.Context, ending <-chan struct{}, tell func(report))
}

// A feed gathers what one source says during one point.
type feed struct {
	source source
	news   chan struct{} // holds a signal once there is a report to look at

	mu     sync.Mutex
	tracks []*track
	byKey  map[string]*track
	err    error // of the latest report
}

func newFeed(s source) *feed {
	return &feed{source: s, news: make(chan struct{}, 1), byKey: map[string]*track{}}
}

func (f *feed) add(r report) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.err = r.err
	for _, gpu := range r.gpus {
		t := f.byKey[gpu.key]
		if t == nil && len(f.tracks) == mostDevices {
			continue
		}
		if t == nil {
			t = &track{}
			f.byKey[gpu.key] = t
			f.tracks = append(f.tracks, t)
		}
		t.device = gpu.device
		t.add(&r, gpu.values)
	}
	select {
	case f.news <- struct{}{}:
	default:
	}
}

// await returns once a condition on the feed is true, or ctx has ended.
func (f *feed) await(ctx context.Context, condition func() bool) {
	for {
		f.mu.Lock()
		met := condition()
		f.mu.Unlock()
		if met {
			return
		}
		select {
		case <-f.news:
		case <-ctx.Done():
			return
		}
	}
}

func (f *feed) hasAnswered() bool { return len(f.tracks) > 0 || f.err != nil }

// isSettled reports whether each GPU has a reading from after a time, or will not have one soon.
func (f *feed) isSettled(end time.Time) bool {
	isDue := func(t *track) bool {
		period := t.period()
		last := t.readings[len(t.readings)-1]
		isSoon := period > 0 && last.by.Add(period).Before(end.Add(longestWait)) && end.Sub(t.lastAsked) < longestWait
		return isSoon && last.after.Before(end)
	}
	return f.err != nil || !slices.ContainsFunc(f.tracks, isDue)
}

// failure says why the source fell silent before a time, or is nil.
func (f *feed) failure(end time.Time) error {
	isRecent := func(t *track) bool { return end.Sub(t.lastAsked) < scrapeTimeout }
	switch {
	case f.err != nil:
		return f.err
	case !slices.ContainsFunc(f.tracks, isRecent):
		return fmt.Errorf("%s did not answer in time", f.source)
	}
	return nil
}
