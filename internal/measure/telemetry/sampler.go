// Package telemetry measures what the GPUs in use draw, and what holds them back,
// from DCGM and AMD exporters or from nvidia-smi. It only reads, and it never fails a
// run: a figure that may be over 3% off is left out, with the reason in the row's warnings.
//
// The 3% do not cover the sensor's own error, a further delay in publishing, as behind
// a caching proxy, or, without a counter, a power that swings in step with the readings.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"perfdb/internal/measure/endpoint"
	"perfdb/runner"
	"perfdb/schema"
)

// Samplers returns what watches a target's GPUs: the exporters or, without any, the
// nvidia-smi beside a local server. It returns none where there is nothing to read.
func Samplers(exporters []*endpoint.Client, target Target) []runner.Sampler {
	s := &sampler{target: target, isMute: map[source]bool{}}
	for _, client := range exporters {
		s.sources = append(s.sources, newExporter(client))
	}
	if len(exporters) == 0 && target.IsLocal {
		local := &smi{}
		isWhole := !slices.ContainsFunc(target.UUIDs, func(uuid string) bool { return !strings.HasPrefix(uuid, "GPU-") })
		if isWhole && len(target.Selected) == 0 {
			local.uuids = target.UUIDs
		}
		s.sources = append(s.sources, local)
	}
	if len(s.sources) == 0 {
		return nil
	}
	return []runner.Sampler{s}
}

// NotRecorded begins the warning of a row that has no power.
const NotRecorded = "GPU power and energy are not recorded: "

// longestWait is how long a point waits for a reading, before it and again after it.
// It is enough for an exporter that refreshes every second.
const longestWait = 1300 * time.Millisecond

// A sampler is the runner.WindowSampler of one launch.
type sampler struct {
	sources []source
	target  Target
	isMute  map[source]bool // it did not answer in the last point, so it is not waited for

	// Of the present point.
	feeds    []*feed
	ending   chan struct{}
	cancel   context.CancelFunc
	watchers sync.WaitGroup
	start    time.Time
	window   runner.Window
}

// Prepare starts the sources, and waits for a reading from before the load.
func (s *sampler) Prepare(ctx context.Context) {
	watching, cancel := context.WithCancel(ctx)
	s.cancel = cancel
	s.ending = make(chan struct{})
	s.feeds = nil
	for _, source := range s.sources {
		f := newFeed(source)
		s.feeds = append(s.feeds, f)
		s.watchers.Go(func() { source.watch(watching, s.ending, f.add) })
	}
	waiting, stopWaiting := context.WithTimeout(ctx, longestWait)
	defer stopWaiting()
	for _, f := range s.feeds {
		if !s.isMute[f.source] {
			f.await(waiting, f.hasAnswered)
		}
	}
}

func (s *sampler) Start(_ context.Context, start time.Time) { s.start = start }

// Stop waits for a reading from after the load, where one is due, and ends the sources.
func (s *sampler) Stop(ctx context.Context) []schema.Sample {
	whole := span{s.start, time.Now()}
	close(s.ending)
	waiting, stopWaiting := context.WithTimeout(ctx, longestWait)
	defer stopWaiting()
	for _, f := range s.feeds {
		f.await(waiting, func() bool { return f.isSettled(whole.to) })
	}
	s.cancel()
	s.watchers.Wait()
	for _, f := range s.feeds {
		s.isMute[f.source] = len(f.tracks) == 0
	}

	gpus, err := s.choose(whole)
	if err != nil {
		return nil
	}
	sensors, _ := sensorsOf(gpus, s.tracks()) // without them the rows have no power, and Explain says why
	return sampleRows(gpus, sensors, whole)
}

// tracks has each device once, even if two addresses lead to one exporter.
func (s *sampler) tracks() (all []*track) {
	isListed := map[string]bool{}
	for _, f := range s.feeds {
		for _, t := range f.tracks {
			if !isListed[t.key] {
				all = append(all, t)
			}
			isListed[t.key] = true
		}
	}
	return all
}

func (s *sampler) choose(during span) ([]*track, error) {
	for _, f := range s.feeds {
		if len(f.tracks) == 0 { // then the others' GPUs may not be all
			return nil, f.failure(during.to)
		}
	}
	if own, all := s.target.Computing, s.target.Count; s.isLocal() && len(s.target.Selected) == 0 && own > 0 && own < all {
		return nil, fmt.Errorf("the server computes on %d of this machine's GPUs and gpu_count is %d; "+
			"correct --gpus, or give --gpu-metrics for each of its nodes", own, all)
	}
	return s.target.choose(s.tracks(), during)
}

func (s *sampler) isLocal() bool {
	_, isSMI := s.sources[0].(*smi)
	return isSMI
}

func (s *sampler) SetWindow(window runner.Window) { s.window = window }

func (s *sampler) Explain(row *schema.Result) {
	during := span{s.window.From, s.window.To}
	if err := s.explain(row, during); err != nil {
		if errors.Is(err, errTooFew) {
			err = s.whyTooFew(during, row.Phase)
		}
		row.Warnings = append(row.Warnings, NotRecorded+err.Error())
	}
}

func (s *sampler) explain(row *schema.Result, during span) error {
	gpus, err := s.choose(during)
	if err != nil {
		return err
	}
	explainHealth(row, gpus, during)
	sensors, err := sensorsOf(gpus, s.tracks())
	if err != nil {
		return err
	}
	joules, method, err := energyOf(sensors, during)
	if err != nil {
		return err
	}
	watts := joules / during.seconds()
	row.GPUPowerW, row.EnergyMethod = &watts, method
	if row.OutputTokS == nil || *row.OutputTokS == 0 { // as in the prefill phase
		return nil
	}
	if reason := otherWork(row, s.window); reason != "" {
		row.Warnings = append(row.Warnings, "energy a token is not recorded: "+reason)
		return nil
	}
	row.JoulesPerOutputToken = new(watts / *row.OutputTokS)
	return nil
}

// otherWork says what the GPUs drew power for besides the tokens that the row counts, or is "".
func otherWork(row *schema.Result, window runner.Window) string {
	const negligible = 0.01
	switch {
	case window.OthersShare > negligible:
		return "the GPUs also worked for other clients"
	case window.FailedShare > negligible:
		return "the GPUs also worked for requests that failed"
	case row.TokenSource == schema.TokensFromChunks:
		return "the server's tokens are estimated from chunks"
	}
	return ""
}
