package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"perfdb/internal/sim"
	"perfdb/schema"
)

// A slowSampler takes a minute to prepare, and logs each call.
type slowSampler struct {
	name  string
	log   *[]string
	start time.Time
}

func (s *slowSampler) called(method string) { *s.log = append(*s.log, method+" "+s.name) }

func (s *slowSampler) Prepare(context.Context) {
	s.called("prepare")
	time.Sleep(time.Minute)
}

func (s *slowSampler) Start(_ context.Context, start time.Time) {
	s.called("start")
	s.start = start
}

func (s *slowSampler) Stop(context.Context) []schema.Sample {
	s.called("stop")
	return []schema.Sample{{ElapsedS: time.Since(s.start).Seconds(), Running: new(-1)}}
}

func (s *slowSampler) Explain(row *schema.Result) {
	s.called("explain")
	row.Warnings = append(row.Warnings, fmt.Sprintf("%s saw %d requests", s.name, *row.Completed))
}

func TestSamplersWatchEachPointBesideMetrics(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := simulate(t, sim.Config{Fixed: fixed()}).mustPrepare(planOf(closed(32, 29, 1, 1), closed(32, 29, 2, 4)))
		var log []string
		got := &rows{}
		samplers := []Sampler{&slowSampler{name: "a", log: &log}, &slowSampler{name: "b", log: &log}}
		if err := r.Run(t.Context(), got, Options{Samplers: samplers}); err != nil {
			t.Fatal(err)
		}
		want := []string{"prepare a", "prepare b", "start a", "start b", "stop b", "stop a", "explain a", "explain b"}
		if !slices.Equal(log, slices.Repeat(want, 2)) {
			t.Errorf("the calls were %q", log)
		}
		row := got.Results[1]
		if !slices.Equal(row.Warnings, []string{"a saw 4 requests", "b saw 4 requests"}) || row.KVUsageMax == nil {
			t.Errorf("got the warnings %q and %+v", row.Warnings, row.Evidence)
		}
		own := slices.DeleteFunc(got.Samples, func(s schema.Sample) bool { return *s.Running >= 0 || s.Point != 1 })
		if len(own) != 2 {
			t.Fatalf("the second point has the samplers' rows %+v", own)
		}
		near(t, "the time from Start to Stop", &own[0].ElapsedS, 0.8, 0.001)
	})
}

func TestASamplerIsStoppedWhenAPointIsInterrupted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := simulate(t, sim.Config{Fixed: fixed()}).mustPrepare(planOf(closed(32, 29, 1, 100)))
		ctx, cancel := context.WithTimeout(t.Context(), 70*time.Second)
		defer cancel()
		var log []string
		err := r.Run(ctx, &rows{}, Options{Samplers: []Sampler{&slowSampler{name: "a", log: &log}}})
		if !errors.Is(err, context.DeadlineExceeded) || !slices.Equal(log, []string{"prepare a", "start a", "stop a"}) {
			t.Errorf("got %v after the calls %q", err, log)
		}
	})
}

func TestTheCallerMayNumberTheRepeats(t *testing.T) {
	for name, findMax := range map[string]bool{"list": false, "search": true} {
		onFakeClock(t, name, func(t *testing.T) {
			plan := Plan{FindMax: findMax, SLO: mustRules(t, "ttft_p99_ms<=1"), Points: []Point{closed(32, 4, 1, 2)}}
			r := simulate(t, sim.Config{Fixed: fixed()}).mustPrepare(plan)
			first, second := &rows{}, &rows{}
			if err := r.Run(t.Context(), first, Options{Repeats: []int{3}}); err != nil {
				t.Fatal(err)
			}
			var last Progress
			options := Options{Repeats: []int{3, 5}, Finished: first.Results, Progress: func(p Progress) { last = p }}
			if err := r.Run(t.Context(), second, options); err != nil {
				t.Fatal(err)
			}
			points := 1
			if findMax {
				points = 2 // a load that broke gets a second, long try
			}
			if first.Results[0].Repeat != 3 || len(second.Results) != points || second.Results[0].Repeat != 5 || second.Requests[0].Repeat != 5 {
				t.Errorf("got %+v and then %+v", first.Results, second.Results)
			}
			if last.Step != 2*points || !findMax && last.Steps != 2 {
				t.Errorf("the last progress was step %d of %d", last.Step, last.Steps)
			}
		})
	}
}
