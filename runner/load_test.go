package runner

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"gonum.org/v1/gonum/stat"

	"perfdb/internal/sim"
	"perfdb/schema"
)

func TestFixedTimingsAreRecovered(t *testing.T) {
	for name, test := range map[string]struct {
		api   string
		field sim.TextField
	}{
		"completions":       {schema.APICompletions, sim.Content},
		"chat":              {schema.APIChat, sim.Content},
		"reasoning":         {schema.APIChat, sim.Reasoning},
		"reasoning_content": {schema.APIChat, sim.ReasoningContent},
		"tool calls":        {schema.APIChat, sim.ToolCalls},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			dialect := sim.Dialect{TextIn: test.field, EarlyRole: true, KeepAlive: 50 * time.Millisecond}
			server := simulate(t, sim.Config{Fixed: fixed(), TokensPerChunk: 3, Dialect: dialect})
			got := server.run(Plan{API: test.api, Points: []Point{closed(100, 31, 4, 0)}, SLO: mustRules(t, "ttft_p99_ms<=120")})
			row := got.Results[0]
			near(t, "TTFT", row.TTFTP50, 120, 0.001)
			near(t, "TPOT", row.TPOTP99, 10, 0.001)
			near(t, "ITL", row.ITLP50, 30, 0.003)
			near(t, "E2E", row.E2EMean, 420, 0.001)
			near(t, "output", row.OutputTokS, 4*31/0.42, 0.001)
			near(t, "steady output", row.SteadyOutputTokS, 4*31/0.42, 0.001)
			near(t, "input", row.InputTokS, 4*100/0.42, 0.001)
			near(t, "goodput", row.GoodputPerS, 4/0.42, 0.001)
			near(t, "user", row.UserTokS, 100, 0.001)
			near(t, "active", row.AvgActive, 4, 0.001)
			if *row.Completed != 32 || len(got.Requests) != 32 || row.TokenSource != schema.TokensFromUsage || row.Warnings != nil || got.notes != nil {
				t.Errorf("got %+v, %d requests and the notes %q", row.Outcome, len(got.Requests), got.notes)
			}
		})
	}
}

func TestDurationStopsSendingAndLetsRequestsFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		point := closed(32, 29, 2, 0) // 400 ms each
		point.Duration = time.Second
		row := simulate(t, sim.Config{Fixed: fixed()}).run(planOf(point)).Results[0]
		near(t, "duration", row.DurationS, 1.2, 0.001)
		if *row.Completed != 6 || *row.Failed != 0 {
			t.Errorf("completed %d and failed %d, want 6 and 0", *row.Completed, *row.Failed)
		}
	})
}

func TestWarmupIsSentAndNotMeasured(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := simulate(t, sim.Config{Fixed: fixed(), Record: true})
		point := closed(64, 20, 2, 4)
		point.Warmup = new(5)
		r := server.mustPrepare(planOf(point))
		probes := len(server.Requests())
		got := mustRun(t, r)
		if sent := len(server.Requests()) - probes; probes != 1 || sent != 9 || len(got.Requests) != 4 {
			t.Errorf("%d probes, %d sent, %d measured; want 1, 9, 4", probes, sent, len(got.Requests))
		}
		near(t, "duration", got.Results[0].DurationS, 0.62, 0.001)
	})
}

// servesThirtyFive does 7 requests at once in 200 ms each.
func servesThirtyFive() sim.Config {
	return sim.Config{MaxNumSeqs: 7, Timing: sim.Timing{Base: 20 * time.Millisecond}}
}

func TestOpenLoopKeepsItsScheduleOnASlowServer(t *testing.T) {
	for _, arrival := range []string{ArrivalPoisson, ArrivalConstant} {
		onFakeClock(t, arrival, func(t *testing.T) {
			point := closed(32, 10, 0, 500)
			point.Rate, point.Arrival = 100, arrival
			got := simulate(t, servesThirtyFive()).run(planOf(point))
			last := slices.MaxFunc(got.Requests, func(a, b schema.Request) int { return a.Index - b.Index })
			row := got.Results[0]
			near(t, "last arrival", last.StartMS, 5000, 0.01)
			near(t, "served", row.RequestPerS, 35, 0.03)
			near(t, "the last request's wait", last.TTFT, (500/35.0-5)*1000, 0.05)
			near(t, "lag", row.ScheduleLagP99, 0, 0)
			wantMention(t, row.Warnings, "had a queue")
		})
	}
}

func TestACapThatHoldsArrivalsBackSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		point := closed(32, 10, 7, 200)
		point.Rate = 100
		row := simulate(t, servesThirtyFive()).run(planOf(point)).Results[0]
		wantMention(t, row.Warnings, "waited for one of 7 slots")
		if *row.AvgActive > 7 || *row.ScheduleLagP99 < 3000 || holds(&row, mustRules(t, "ttft_p99_ms<=500")) {
			t.Errorf("%g active, lag %g ms, or the point passes for one that kept up", *row.AvgActive, *row.ScheduleLagP99)
		}
	})
}

func TestArrivalShapes(t *testing.T) {
	for _, test := range []struct {
		arrival               string
		burstiness, variation float64
	}{{ArrivalPoisson, 0, 1}, {ArrivalGamma, 0.25, 2}, {ArrivalGamma, 4, 0.5}, {ArrivalConstant, 0, 0}} {
		point := Point{Rate: 50, Requests: 20_000, Arrival: test.arrival, Burstiness: test.burstiness}.WithDefaults()
		gaps := func(seed uint64) (gaps []float64) {
			var last time.Duration
			for _, due := range point.arrivals(seed) {
				gaps, last = append(gaps, (due-last).Seconds()), due
			}
			return gaps[1:]
		}
		mean, deviation := stat.MeanStdDev(gaps(1), nil)
		near(t, "mean gap", &mean, 0.02, 0.001)
		near(t, "variation", new(1+deviation/mean), 1+test.variation, 0.03)
		if !slices.Equal(gaps(1), gaps(1)) || slices.Equal(gaps(1), gaps(2)) != (test.variation == 0) {
			t.Errorf("%+v: the seed does not decide the arrivals", test)
		}
	}
}

func TestRequestsGoToEachURLInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hosts := make(chan string, 100)
		server := simulate(t, sim.Config{Dialect: sim.Dialect{NoMetrics: true}}, intercept("/v1/completions", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			hosts <- r.Host
			next.ServeHTTP(w, r)
		}))
		point := closed(32, 4, 1, 4)
		point.Warmup = new(0)
		server.run(Plan{URLs: []string{"localhost:1", "localhost:2/v1"}, Points: []Point{point}})
		<-hosts // the probe
		if got := []string{<-hosts, <-hosts, <-hosts, <-hosts}; !slices.Equal(got, []string{"localhost:1", "localhost:2", "localhost:1", "localhost:2"}) {
			t.Errorf("sent to %q", got)
		}
	})
}

func TestInterruptAndResume(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := simulate(t, sim.Config{Fixed: fixed()}).mustPrepare(Plan{Repeat: 2, Points: []Point{closed(32, 30, 1, 4), closed(32, 30, 2, 8)}})
		ctx, cancel := context.WithCancel(t.Context())
		var last Progress
		first, second := &rows{}, &rows{}
		err := r.Run(ctx, first, Options{Progress: func(p Progress) {
			if last = p; p.Step == 2 && p.Completed == 4 {
				cancel()
			}
		}})
		if !errors.Is(err, context.Canceled) || len(first.Results) != 1 {
			t.Fatalf("got %v and %d points, want one point and an interrupt", err, len(first.Results))
		}
		if last.Steps != 4 || last.Fraction != 0.5 || last.Active != 2 || last.TTFT != 120 || last.OutputTokS < 100 {
			t.Errorf("the last progress was %+v", last)
		}
		if err := r.Run(t.Context(), second, Options{Finished: first.Results}); err != nil {
			t.Fatal(err)
		}
		var got []schema.Position
		for _, row := range second.Results {
			got = append(got, row.Position)
		}
		if want := []schema.Position{{Point: 1}, {Repeat: 1}, {Point: 1, Repeat: 1}}; !slices.Equal(got, want) {
			t.Errorf("resumed with %v, want %v", got, want)
		}
	})
}

type fullDisk struct{ rows }

var errFull = errors.New("disk full")

func (*fullDisk) Request(schema.Request) error { return errFull }

func TestASinksErrorEndsTheLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := simulate(t, sim.Config{Fixed: fixed()}).mustPrepare(planOf(closed(32, 30, 2, 1000)))
		begun := time.Now()
		if err := r.Run(t.Context(), &fullDisk{}, Options{}); !errors.Is(err, errFull) || time.Since(begun) > time.Second {
			t.Errorf("got %v after %s", err, time.Since(begun))
		}
	})
}
