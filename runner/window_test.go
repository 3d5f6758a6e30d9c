package runner

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"perfdb/internal/sim"
	"perfdb/schema"
)

type windowSampler struct {
	start  time.Time
	window Window
}

func (*windowSampler) Prepare(context.Context)                    {}
func (s *windowSampler) Start(_ context.Context, start time.Time) { s.start = start }
func (*windowSampler) Stop(context.Context) []schema.Sample       { return nil }
func (s *windowSampler) SetWindow(window Window)                  { s.window = window }
func (*windowSampler) Explain(*schema.Result)                     {}

func windowOf(t *testing.T, s *site, point Point) (*windowSampler, schema.Result) {
	sampler, got := &windowSampler{}, &rows{}
	if err := s.mustPrepare(planOf(point)).Run(t.Context(), got, Options{Samplers: []Sampler{sampler}}); err != nil {
		t.Fatal(err)
	}
	near(t, "the duration", got.Results[0].DurationS, sampler.window.To.Sub(sampler.window.From).Seconds(), 1e-9)
	return sampler, got.Results[0]
}

func TestASamplerIsToldWhatTheRatesStandFor(t *testing.T) {
	onFakeClock(t, "serve", func(t *testing.T) {
		s, _ := windowOf(t, simulate(t, sim.Config{Fixed: fixed()}), closed(32, 29, 2, 4))
		if !s.window.From.Equal(s.start) || s.window.OthersShare != 0 || s.window.FailedShare != 0 {
			t.Errorf("got %+v from %s", s.window, s.start)
		}
	})
	onFakeClock(t, "decode", func(t *testing.T) {
		s, _ := windowOf(t, simulate(t, sim.Config{Fixed: fixed()}), cell(1024, 500, 2, time.Second))
		if !s.window.From.After(s.start) || s.window.OthersShare != 0 {
			t.Errorf("got %+v from %s", s.window, s.start)
		}
	})
	onFakeClock(t, "failures", func(t *testing.T) {
		var sent atomic.Int64
		site := simulate(t, sim.Config{Fixed: fixed()}, intercept("/v1/completions",
			func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if sent.Add(1) != 20 {
					next.ServeHTTP(w, r)
					return
				}
				time.Sleep(time.Second)
				http.Error(w, "lost", http.StatusInternalServerError)
			}))
		s, row := windowOf(t, site, closed(32, 29, 1, 30))
		near(t, "the failed share", &s.window.FailedShare, 1 / *row.DurationS, 0.01)
	})
}

func TestTheAcceptanceLengthComesWithAWarningOnRandomPrompts(t *testing.T) {
	onFakeClock(t, "speculating", func(t *testing.T) {
		row := simulate(t, sim.Config{AcceptLength: 2.5}).run(planOf(closed(32, 200, 4, 16))).Results[0]
		near(t, "spec_accept_length", row.SpecAcceptLength, 2.5, 0.1)
		wantMention(t, row.Warnings, "random prompts distort")
	})
	onFakeClock(t, "plain", func(t *testing.T) {
		row := simulate(t, sim.Config{}).run(planOf(closed(32, 20, 4, 4))).Results[0]
		if row.SpecAcceptLength != nil || mentions(row.Warnings, "distort") {
			t.Errorf("got %+v and %q", row.Speculation, row.Warnings)
		}
	})
}
