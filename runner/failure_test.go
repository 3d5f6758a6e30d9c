package runner

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime/debug"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"perfdb/internal/sim"
	"perfdb/schema"
)

var causes = map[sim.FaultKind]string{
	sim.HTTPError:   "HTTP 500",
	sim.StreamError: "error in the stream",
	sim.Cut:         "the connection was cut",
	sim.NoFinish:    "no finish reason",
	sim.Silence:     "sent nothing",
}

func TestFailuresAreCountedAndNeverRetried(t *testing.T) {
	for kind, cause := range causes {
		onFakeClock(t, string(kind), func(t *testing.T) {
			server := simulate(t, sim.Config{Fixed: fixed(), Record: true})
			point := closed(32, 11, 8, 20)
			point.Warmup = new(0)
			r := server.mustPrepare(planOf(point))
			server.SetFault(sim.Fault{Kind: kind, Every: 4})
			got := mustRun(t, r)
			row := got.Results[0]
			if sent := len(server.Requests()) - 1; row.Status != schema.StatusOK || *row.Completed != 15 || *row.Failed != 5 || sent != 20 {
				t.Errorf("%s: %d completed and %d failed of %d sent", row.Status, *row.Completed, *row.Failed, sent)
			}
			near(t, "E2E", row.E2EMean, 220, 0.001)
			near(t, "tokens", new(*row.OutputTokS**row.DurationS), 15*11, 0.001)
			wantMention(t, row.Warnings, "5 of 20 requests failed")
			for _, request := range got.Requests {
				if request.Status == schema.StatusFailed {
					wantMention(t, []string{request.Error}, cause)
				}
			}
		})
	}
}

func TestAPointWhereAllFailHasNoMetrics(t *testing.T) {
	for _, phase := range []string{schema.PhaseServe, schema.PhasePrefill, schema.PhaseDecode} {
		onFakeClock(t, phase, func(t *testing.T) {
			point := closed(32, 11, 2, 4)
			point.Phase = phase
			row := simulate(t, sim.Config{Fault: sim.Fault{Kind: sim.StreamError}}).run(planOf(point)).Results[0]
			if row.Status != schema.StatusFailed || row.Throughput != (schema.Throughput{}) || row.Latency != (schema.Latency{}) || *row.Failed == 0 {
				t.Errorf("got %+v", row)
			}
		})
	}
}

func TestASlowRequestIsNotAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The last in the queue is silent for 12 s, while other streams are not.
		server := simulate(t, sim.Config{MaxNumSeqs: 1, Timing: sim.Timing{Base: 100 * time.Millisecond}})
		row := server.run(Plan{StallTimeout: time.Second, Points: []Point{closed(32, 40, 4, 4)}}).Results[0]
		if *row.Completed != 4 || *row.TTFTP99 < 11_000 {
			t.Errorf("got %+v and a TTFT p99 of %g", row.Outcome, *row.TTFTP99)
		}
	})
}

func TestASlowProbeIsNotAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := simulate(t, sim.Config{Timing: sim.Timing{Base: 600 * time.Millisecond}})
		row := server.run(Plan{StallTimeout: time.Second, Points: []Point{closed(32, 6, 1, 1)}}).Results[0]
		near(t, "TPOT", row.TPOTP50, 600, 0.001)
	})
}

func TestAServerThatNeverAnswers(t *testing.T) {
	var hung atomic.Bool
	hang := intercept("/v1/completions", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !hung.Load() {
			next.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	synctest.Test(t, func(t *testing.T) {
		server := simulate(t, sim.Config{}, hang)
		plan := Plan{StallTimeout: 3 * time.Second, Points: []Point{closed(32, 8, 2, 100), closed(32, 8, 4, 100)}}
		r := server.mustPrepare(plan)
		hung.Store(true)
		got := &rows{}
		wantError(t, r.Run(t.Context(), got, Options{}), "stopped answering")
		if len(got.Results) != 1 || got.Results[0].Status != schema.StatusFailed {
			t.Fatalf("got %+v", got.Results)
		}
		near(t, "duration", got.Results[0].DurationS, 3, 0.1)

		_, err := server.prepare(plan)
		wantError(t, err, "did not answer", "--stall-timeout")
	})
}

func TestAServerThatDiesMidPoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := simulate(t, sim.Config{Fixed: fixed()})
		point := closed(32, 29, 2, 0)
		point.Duration = 10 * time.Second
		r := server.mustPrepare(planOf(point, closed(32, 8, 1, 4)))
		time.AfterFunc(2*time.Second, server.kill)
		got := &rows{}
		wantError(t, r.Run(t.Context(), got, Options{}), "stopped answering")
		row := got.Results[0]
		if len(got.Results) != 1 || *row.Completed != 8 || *row.Failed < 2 || *row.Failed > 200 || row.Preemptions != nil {
			t.Errorf("%d points; %d completed and %d failed", len(got.Results), *row.Completed, *row.Failed)
		}
	})
}

func TestEndlessRepliesAreCutOff(t *testing.T) {
	const header = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
	for cause, reply := range map[string][2]string{
		"limit of 16 MiB":     {header + "data: ", "x"},
		"limit of 1 MiB":      {"HTTP/1.1 200 OK\r\nX: ", "x"},
		"far past max_tokens": {header, `data: {"choices":[{"text":"a"}]}` + "\n\n"},
	} {
		onFakeClock(t, cause, func(t *testing.T) {
			var broken atomic.Bool
			r := simulate(t, sim.Config{}, intercept("/v1/completions", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if !broken.Load() {
					next.ServeHTTP(w, r)
					return
				}
				_, _ = io.Copy(io.Discard, r.Body)
				conn, _, _ := http.NewResponseController(w).Hijack()
				defer conn.Close()
				_, err := io.WriteString(conn, reply[0])
				for block := bytes.Repeat([]byte(reply[1]), 16<<10); err == nil; {
					_, err = conn.Write(block)
				}
			})).mustPrepare(planOf(Point{Input: Length{Tokens: 8}, Output: Length{Tokens: 8}, Concurrency: 1, Requests: 1, Warmup: new(0)}))
			broken.Store(true)
			wantMention(t, mustRun(t, r).Results[0].Warnings, cause)
		})
	}
}

func openDescriptors(t *testing.T) int {
	entries, err := os.ReadDir("/dev/fd")
	if err != nil {
		t.Skip("cannot list descriptors:", err)
	}
	return len(entries)
}

func TestRealSocketsLeakNothing(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection would close what leaked
	drill := func(kind sim.FaultKind) {
		simulated := sim.New(sim.Config{Fixed: &sim.Fixed{TTFT: time.Millisecond, PerToken: time.Millisecond}})
		defer simulated.Close()
		server := httptest.NewServer(simulated)
		defer server.Close()
		r, err := Prepare(t.Context(), Plan{URLs: []string{server.URL}, Points: []Point{closed(32, 6, 12, 24)}})
		if err != nil {
			t.Fatal(err)
		}
		simulated.SetFault(sim.Fault{Kind: kind, After: shortWarmups, Every: 3})
		if kind == sim.Silence {
			r.plan.StallTimeout = 500 * time.Millisecond
		}
		if row := mustRun(t, r).Results[0]; *row.Failed != 8 && kind != sim.Silence || *row.Failed == 0 {
			t.Errorf("%s: %d failed: %q", kind, *row.Failed, row.Warnings)
		}
	}
	drill(sim.Cut) // the runtime opens its own descriptors once
	before := openDescriptors(t)
	for kind := range causes {
		drill(kind)
	}
	// Both ends close their sockets in the background.
	for deadline := time.Now().Add(10 * time.Second); openDescriptors(t) > before && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	if after := openDescriptors(t); after > before {
		t.Errorf("%d descriptors are open, and %d were", after, before)
	}
}
