package runner

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"perfdb/internal/sim"
)

func TestServerMetricsAreSampled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := simulate(t, sim.Config{KVTokens: 16_000}).run(Plan{Repeat: 2, Points: []Point{closed(600, 400, 4, 4)}})
		row, last := got.Results[1], got.Samples[len(got.Samples)-1]
		near(t, "KV use", row.KVUsageMax, 0.25, 0.02)
		near(t, "last sample", &last.ElapsedS, *row.DurationS, 0.001)
		if *row.Preemptions != 0 || row.Warnings != nil || last.Repeat != 1 || *got.Samples[2].Running != 4 {
			t.Errorf("got %+v %q, and last %+v", row.Evidence, row.Warnings, last)
		}
	})
}

func TestCountersThatCannotBeTrustedAreNull(t *testing.T) {
	// Each page is given the number of readings so far.
	for warning, test := range map[string]struct {
		page        func(n int) string
		preemptions bool
	}{
		"more than one process": {page: func(n int) string { return fmt.Sprintln("process_start_time_seconds", n%2) }},
		"or a restart":          {page: func(n int) string { return fmt.Sprintln("vllm:prompt_tokens_total", 1000-n) }},
		"counted 0 of":          {page: func(int) string { return "vllm:generation_tokens_total 5\n" }},
		"other traffic":         {page: func(n int) string { return fmt.Sprintln("vllm:generation_tokens_total", 1000*n) }, preemptions: true},
		"preempted":             {preemptions: true},
	} {
		onFakeClock(t, warning, func(t *testing.T) {
			n := 0
			row := simulate(t, sim.Config{Fixed: fixed()}, intercept("/metrics", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				n++
				fmt.Fprintf(w, "vllm:prefix_cache_queries_total %d\nvllm:prefix_cache_hits_total %d\n", 100*n, n)
				if test.page == nil {
					fmt.Fprintln(w, "vllm:num_preemptions_total", n)
				} else {
					fmt.Fprint(w, "vllm:num_preemptions_total 0\n", test.page(n))
				}
			})).run(planOf(closed(64, 30, 2, 4))).Results[0]
			wantMention(t, row.Warnings, warning)
			if row.PrefixHitRate != nil || (row.Preemptions != nil) != test.preemptions {
				t.Errorf("got %+v", row.Evidence)
			}
		})
	}
}

func TestAStarvedClientSaysSo(t *testing.T) {
	simulated := sim.New(sim.Config{Fixed: &sim.Fixed{TTFT: 20 * time.Millisecond, PerToken: time.Nanosecond}})
	defer simulated.Close()
	server := httptest.NewServer(simulated)
	defer server.Close()
	r, err := Prepare(t.Context(), Plan{URLs: []string{server.URL}, Points: []Point{closed(16, 2, 4, 8)}})
	if err != nil {
		t.Fatal(err)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var done atomic.Bool
	defer done.Store(true)
	go func() {
		for !done.Load() { //nolint:revive // it only has to hog the core
		}
	}()
	row := mustRun(t, r).Results[0]
	wantMention(t, row.Warnings, "read replies about")
}
