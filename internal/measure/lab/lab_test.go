package lab

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"perfdb/internal/plan/spec"
	"perfdb/internal/sim"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

func TestEachLaunchGivesItsRowsAndMayGoBeyondThePlan(t *testing.T) {
	b := newBench(t)
	run := b.open(b.trial("a", b.serve("1.0"), nil))
	first := b.launch(run)
	b.wantNoServer()
	b.wantRows(first.Rows, "0.0 ok", "0.1 ok")
	if row := first.Rows[0]; row.Name != "a" || row.EngineVersion != "1.0" || row.SetupID == "" || row.OutputTokS == nil {
		t.Errorf("a launch's row cannot be judged as it is: %+v", row)
	}
	if first.Failure != nil || run.Pending() {
		t.Errorf("failure %v, pending %t", first.Failure, run.Pending())
	}
	b.wantRows(b.launch(run).Rows, "1.0 ok", "1.1 ok")

	rows := b.publish(run, schema.RunComplete)
	b.wantRows(rows, "0.0 ok", "0.1 ok", "1.0 ok", "1.1 ok")
	if countLaunches(rows) != 2 {
		t.Errorf("%d launch ids", countLaunches(rows))
	}
	requests := map[int]int{}
	b.check(b.Warehouse.ScanRequests(rows[0].RunID, func(rows ...schema.Request) error {
		for _, row := range rows {
			requests[row.Repeat]++
		}
		return nil
	}))
	if !maps.Equal(requests, map[int]int{0: 4, 1: 4}) {
		t.Errorf("requests by repeat: %v", requests)
	}
}

func TestARunningServerIsOneLaunchOfEveryRepeat(t *testing.T) {
	b := newBench(t)
	server, err := sim.Listen(b.address, sim.Config{Fixed: quick})
	b.check(err)
	defer server.Close()

	run := b.open(b.trial("", "", spec.Flags{"repeat": {"2"}, "launch-id": {"mine"}}))
	b.wantRows(b.launch(run).Rows, "0.0 ok", "0.1 ok", "1.0 ok", "1.1 ok")
	rows := b.publish(run, schema.RunComplete)
	if countLaunches(rows) != 1 || rows[0].LaunchID != "mine" {
		t.Errorf("%d launch ids, the first %q", countLaunches(rows), rows[0].LaunchID)
	}

	started := filepath.Join(b.dir, "started")
	outcomes, err := b.Sweep(t.Context(), []Trial{b.trial("", "touch "+started, nil)})
	b.wantMention(err, "already answers")
	if _, err := os.Stat(started); err == nil || len(outcomes[0].Rows) > 0 {
		t.Error("a launch went ahead on a busy port")
	}
}

func TestAFailedLaunchIsTypedAndStored(t *testing.T) {
	for name, c := range map[string]struct {
		start   string // SERVE is a server's command without its version
		keys    spec.Flags
		kind    FailureKind
		mention string
	}{
		"exits":       {"echo HF_TOKEN=hunter2 no GPU; exit 3", nil, NeverHealthy, "HF_TOKEN=<redacted> no GPU"},
		"hangs":       {"sleep 60", spec.Flags{"ready-timeout": {"200ms"}}, NeverHealthy, "--ready-timeout"},
		"wrong model": {"SERVE 1.0", spec.Flags{"model": {"other"}}, NotMeasured, "does not serve"},
		"cut replies": {"SERVE cut", nil, RequestsFailed, "every request of a point failed"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			run := b.open(b.trial("a", strings.Replace(c.start, "SERVE", b.serve(""), 1), c.keys))
			failure := b.launch(run).Failure
			if failure == nil || failure.Kind != c.kind {
				t.Fatalf("got %#v", failure)
			}
			b.wantMention(failure, c.mention)
			b.wantNoServer()
			b.wantRows(b.publish(run, schema.RunComplete), "0.0 failed", "0.1 failed")
		})
	}
}

func TestAStartCommandThatEndsOnTheWayIsACrash(t *testing.T) {
	b := newBench(t)
	pidFile := filepath.Join(b.dir, "pid")
	run := b.open(b.trial("a", "echo $$ >"+pidFile+"; "+b.serve("1.0")+" & wait", nil))
	b.onPoint = func() {
		b.onPoint = nil
		text, err := os.ReadFile(pidFile)
		b.check(err)
		shell, err := strconv.Atoi(strings.TrimSpace(string(text)))
		b.check(err)
		b.check(syscall.Kill(shell, syscall.SIGKILL))
		for syscall.Kill(shell, 0) == nil {
			time.Sleep(time.Millisecond)
		}
	}
	launch := b.launch(run)
	if launch.Failure == nil || launch.Failure.Kind != Crashed {
		t.Errorf("got %#v", launch.Failure)
	}
	b.wantNoServer()
	b.wantRows(b.publish(run, schema.RunComplete), "0.0 ok", "0.1 ok")
}

func TestASweepTakesTurnsAndOutlastsAFailure(t *testing.T) {
	b := newBench(t)
	twice := spec.Flags{"repeat": {"2"}}
	outcomes, err := b.Sweep(t.Context(), []Trial{b.trial("bad", "exit 1", twice), b.trial("good", b.serve("1.0"), twice)})
	b.check(err)
	var launches []string
	for _, start := range b.starts {
		launches = append(launches, fmt.Sprintf("%s %d/%d", start.Name, start.Number, start.Of))
	}
	if !slices.Equal(launches, []string{"bad 1/4", "good 2/4", "bad 3/4", "good 4/4"}) {
		t.Errorf("launched as %q", launches)
	}
	b.wantRows(outcomes[0].Rows, "0.0 failed", "0.1 failed", "1.0 failed", "1.1 failed")
	b.wantRows(outcomes[1].Rows, "0.0 ok", "0.1 ok", "1.0 ok", "1.1 ok")
	if outcomes[0].Failure == nil || outcomes[1].Failure != nil {
		t.Errorf("failures %v and %v", outcomes[0].Failure, outcomes[1].Failure)
	}
}

func TestALaunchOnAnotherSetupSaysSo(t *testing.T) {
	b := newBench(t)
	count := filepath.Join(b.dir, "launches")
	start := fmt.Sprintf("echo >>%s; %s", count, b.serve("1.$(grep -c '' "+count+")"))
	run := b.open(b.trial("a", start, nil))
	b.launch(run)
	second := b.launch(run).Rows[0]
	b.wantMention(second.Warnings, "engine_version 1.1 → 1.2")
	if second.EngineVersion != "1.1" {
		t.Errorf("a run has one setup, and this row's version is %s", second.EngineVersion)
	}
	b.publish(run, schema.RunComplete)
}

func TestResumingMeasuresOnlyWhatIsLeft(t *testing.T) {
	b := newBench(t)
	trial := b.trial("a", b.serve("1.0"), spec.Flags{"repeat": {"2"}})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	points := 0
	b.onPoint = func() {
		points++
		if points == 3 {
			cancel()
		}
	}
	outcomes, err := b.Sweep(ctx, []Trial{trial})
	earlier := outcomes[0].Rows
	b.wantRows(earlier, "0.0 ok", "0.1 ok", "1.0 ok")
	b.wantNoServer()
	if !errors.Is(err, context.Canceled) || earlier[0].RunStatus != schema.RunInterrupted {
		t.Fatalf("%v, and the run is %s", err, earlier[0].RunStatus)
	}

	trial.Earlier = earlier
	upgraded := trial
	upgraded.Start = b.serve("2.0")
	outcomes, err = b.Sweep(t.Context(), []Trial{upgraded})
	b.wantMention(err, "another setup: engine_version 1.0 → 2.0")
	if len(outcomes[0].Rows) > 0 || b.Warehouse.StateOf(earlier[0].RunID) != store.Stored {
		t.Fatal("a refused resumption changed the warehouse")
	}

	b.starts = nil
	run := b.open(trial)
	b.wantRows(b.launch(run).Rows, "0.0 ok", "0.1 ok")
	b.wantRows(b.launch(run).Rows, "1.0 ok", "1.1 ok")
	b.wantRows(b.publish(run, schema.RunComplete), "0.0 ok", "0.1 ok", "1.0 ok", "1.1 ok")
	if len(b.starts) != 1 || points != 4 {
		t.Errorf("measured %d points in all, after %d starts", points, len(b.starts))
	}
	if b.Warehouse.StateOf(earlier[0].RunID) == store.Stored {
		t.Error("the earlier run is still there, so its points count twice")
	}
}

func TestAnExtraLaunchThatIsCutShortInterruptsTheRun(t *testing.T) {
	b := newBench(t)
	run := b.open(b.trial("a", b.serve("1.0"), nil))
	b.launch(run)
	ctx, cancel := context.WithCancel(t.Context())
	b.onPoint = cancel
	if _, err := run.Launch(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	b.wantRows(b.publish(run, schema.RunInterrupted), "0.0 ok", "0.1 ok", "1.0 ok")
}

func TestEachLaunchSearchesAgainAndNumbersItsPointsAlike(t *testing.T) {
	b := newBench(t)
	keys := spec.Flags{"repeat": {"2"}, "concurrency": {"2"}, "find-max": {"true"}, "slo": {"ttft_p50_ms<=0.001"}}
	outcomes, err := b.Sweep(t.Context(), []Trial{b.trial("a", b.serve("1.0"), keys)})
	b.check(err)
	b.wantRows(outcomes[0].Rows, "0.0 ok", "0.1 ok", "0.2 ok", "1.0 ok", "1.1 ok", "1.2 ok")
	loads := []int{2, 1, 1} // the lowest gets a second, long try
	for _, row := range outcomes[0].Rows {
		if *row.Concurrency != loads[row.Point] {
			t.Errorf("point %d of repeat %d has concurrency %d", row.Point, row.Repeat, *row.Concurrency)
		}
	}
}
