package lab

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"perfdb/internal/measure/discover"
	"perfdb/internal/plan/spec"
	"perfdb/internal/sim"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

func (b *bench) listen(address string, config sim.Config) *sim.Listener {
	b.Helper()
	config.Fixed = quick
	server, err := sim.Listen(address, config)
	b.check(err)
	b.Cleanup(func() { server.Close() })
	return server
}

func TestARunStopsWhereItsServerWasReplaced(t *testing.T) {
	for _, pause := range []string{"0s", "1ms"} {
		t.Run(pause, func(t *testing.T) {
			b := newBench(t)
			first := b.listen(b.address, sim.Config{})
			b.onPoint = func() {
				b.onPoint = nil
				first.Close()
				b.listen(b.address, sim.Config{})
			}
			outcomes, err := b.Sweep(t.Context(), []Trial{b.trial("a", "", spec.Flags{"pause": {pause}})})
			if _, replaced := errors.AsType[*discover.ReplacedError](err); !replaced {
				t.Fatalf("got %v", err)
			}
			rows := outcomes[0].Rows
			b.wantRows(rows, "0.0 ok")
			b.check(b.Warehouse.ScanRequests(rows[0].RunID, func(requests ...schema.Request) error {
				if last := requests[len(requests)-1]; last.Point != 0 {
					t.Errorf("a request to the successor is kept: %+v", last)
				}
				return nil
			}))
			if rows[0].RunStatus != schema.RunInterrupted {
				t.Errorf("the run is %s", rows[0].RunStatus)
			}
		})
	}
}

func TestURLsWithOtherSetupsAreInEveryRow(t *testing.T) {
	b := newBench(t)
	urls := b.listen(sim.AnyPort, sim.Config{Version: "1.0"}).URL + "," + b.listen(sim.AnyPort, sim.Config{Version: "2.0"}).URL
	outcomes, err := b.Sweep(t.Context(), []Trial{b.trial("a", "", spec.Flags{"url": {urls}})})
	b.check(err)
	b.wantRows(outcomes[0].Rows, "0.0 ok", "0.1 ok")
	for _, row := range outcomes[0].Rows {
		b.wantMention(row.Warnings, "whose setup is recorded: engine_version 1.0 → 2.0")
	}
}

func TestResumingHoldsEveryURLToItsSetup(t *testing.T) {
	for _, versions := range [][2]string{{"1.0", "1.0"}, {"2.0", "2.0"}, {"1.0", "2.0"}, {"2.0", "1.0"}, {"2.0", "3.0"}} {
		t.Run(fmt.Sprint(versions), func(t *testing.T) {
			b := newBench(t)
			second := b.listen(b.address, sim.Config{Version: versions[0]})
			urls := b.listen(sim.AnyPort, sim.Config{Version: "1.0"}).URL + "," + second.URL
			b.onPoint = func() {
				b.onPoint = nil
				second.Close()
				b.listen(b.address, sim.Config{Version: versions[1]})
			}
			trial := b.trial("a", "", spec.Flags{"url": {urls}})
			outcomes, err := b.Sweep(t.Context(), []Trial{trial})
			b.wantMention(err, "restarted or replaced")

			trial.Earlier = outcomes[0].Rows
			outcomes, err = b.Sweep(t.Context(), []Trial{trial})
			if versions[0] == versions[1] {
				b.check(err)
				b.wantRows(outcomes[0].Rows, "0.0 ok", "0.1 ok")
				return
			}
			b.wantMention(err, "on another setup: its other URLs differed")
			if b.Warehouse.StateOf(trial.Earlier[0].RunID) != store.Stored {
				t.Error("the earlier run is gone")
			}
		})
	}
}

func TestPointsDuringARollingUpdateSaySo(t *testing.T) {
	b := newBench(t)
	proxy := func(version string) http.Handler {
		time.Sleep(2 * time.Millisecond) // starts are told apart to the millisecond
		address, err := url.Parse(b.listen(sim.AnyPort, sim.Config{Version: version}).URL)
		b.check(err)
		return httputil.NewSingleHostReverseProxy(address)
	}
	replicas := []http.Handler{proxy("1.0"), proxy("2.0")}
	var turn, step atomic.Int64
	balancer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		replicas[turn.Add(step.Load())%2].ServeHTTP(w, r)
	}))
	defer balancer.Close()
	b.onPoint = func() { step.Store(1) }
	outcomes, err := b.Sweep(t.Context(), []Trial{b.trial("a", "", spec.Flags{"url": {balancer.URL}})})
	b.check(err)
	rows := outcomes[0].Rows
	b.wantRows(rows, "0.0 ok", "0.1 ok")
	if strings.Contains(fmt.Sprint(rows[0].Warnings), "rolling update") {
		t.Errorf("the point before it has %q", rows[0].Warnings)
	}
	b.wantMention(rows[1].Warnings, "1.0 → 2.0")
}

func TestLaunchesThatCannotBeToldApartAreSaidToBeSo(t *testing.T) {
	b := newBench(t)
	server := b.listen(sim.AnyPort, sim.Config{})
	address, err := url.Parse(server.URL)
	b.check(err)
	routes := http.NewServeMux()
	routes.Handle("/v1/", httputil.NewSingleHostReverseProxy(address))
	gateway := httptest.NewServer(routes)
	defer gateway.Close()
	for _, c := range []struct {
		keys  spec.Flags
		warns bool
	}{
		{spec.Flags{"url": {gateway.URL}}, true},
		{spec.Flags{"url": {gateway.URL}, "launch-id": {"mine"}}, false},
		{spec.Flags{"url": {server.URL}}, false},
	} {
		b.warnings = nil
		_, err := b.Sweep(t.Context(), []Trial{b.trial("a", "", c.keys)})
		b.check(err)
		if strings.Contains(fmt.Sprint(b.warnings), "--launch-id") != c.warns {
			t.Errorf("%v gives %q", c.keys, b.warnings)
		}
	}
}

func TestAFailedLaunchKeepsItsCauseAndItsLog(t *testing.T) {
	b := newBench(t)
	const start = `echo the key is s3cret-of-the-run; printf '\033[1;36m(Core pid=1)\033[0m ValueError: no such method\n'; ` +
		`seq 100; echo 'RuntimeError: see above'; exit 1`
	run := b.open(b.trial("a", start, spec.Flags{"api-key": {"s3cret-of-the-run"}}))
	failure := b.launch(run).Failure
	log, err := os.ReadFile(failure.LogFile)
	b.check(err)
	if !strings.HasPrefix(string(log), "the key is <redacted>\n(Core pid=1) ValueError") || !strings.HasSuffix(string(log), "above\n") {
		t.Errorf("the log is %q", log)
	}
	for _, text := range []any{failure, b.publish(run, schema.RunComplete)[0].Warnings} {
		b.wantMention(text, "its first error: ValueError: no such method; the whole log is in "+failure.LogFile)
	}
}

func TestAnErrorThatTheServerOutlivedIsNotTheCause(t *testing.T) {
	b := newBench(t)
	run := b.open(b.trial("a", "echo 'OSError: retrying'; "+b.serve("cut"), nil))
	if failure := b.launch(run).Failure; failure.FirstError != "" || !strings.Contains(failure.Log, "retrying") {
		t.Errorf("got %#v", failure)
	}
	b.publish(run, schema.RunComplete)
}

func TestResumingTriesOnlyTheDeadLaunchAgain(t *testing.T) {
	search := spec.Flags{"repeat": {"2"}, "concurrency": {"2"}, "find-max": {"true"}, "slo": {"ttft_p50_ms<=0.001"}}
	want := map[string][]string{
		"points": {"0.0 ok", "0.1 ok", "1.0 ok", "1.1 ok"},
		"search": {"0.0 ok", "0.1 ok", "0.2 ok", "1.0 ok", "1.1 ok", "1.2 ok"},
	}
	for name, keys := range map[string]spec.Flags{"points": {"repeat": {"2"}}, "search": search} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			tried := filepath.Join(b.dir, "tried")
			trial := b.trial("a", fmt.Sprintf("mkdir %s && exit 1; %s", tried, b.serve("1.0")), keys)
			outcomes, err := b.Sweep(t.Context(), []Trial{trial})
			b.check(err)
			b.wantMention(b.warnings, "ended before it was healthy")

			trial.Earlier = outcomes[0].Rows
			b.starts = nil
			outcomes, err = b.Sweep(t.Context(), []Trial{trial})
			b.check(err)
			b.wantRows(outcomes[0].Rows, want[name]...)
			if len(b.starts) != 1 || b.Warehouse.StateOf(trial.Earlier[0].RunID) == store.Stored {
				t.Errorf("%d launches, and the earlier run is %v", len(b.starts), b.Warehouse.StateOf(trial.Earlier[0].RunID))
			}
		})
	}
}

func TestEachRunOfASweepStartsWithItsFirstLaunch(t *testing.T) {
	b := newBench(t)
	begin := time.Unix(1e9, 0)
	b.Now = func() time.Time { return begin.Add(time.Duration(len(b.starts)) * time.Hour) } // an hour for each launch
	twice := spec.Flags{"repeat": {"2"}}
	outcomes, err := b.Sweep(t.Context(), []Trial{b.trial("a", "exit 1", twice), b.trial("b", "exit 1", twice)})
	b.check(err)
	for i, outcome := range outcomes {
		for _, row := range outcome.Rows {
			if got := row.StartedAt.Sub(begin); got != time.Duration(i)*time.Hour {
				t.Errorf("%s started after %s", row.Name, got)
			}
		}
	}
}
