package lab

import (
	"context"
	"errors"
	"testing"

	"perfdb/internal/plan/spec"
	"perfdb/internal/sim"
	"perfdb/runner"
	"perfdb/schema"
)

// An interrupter cancels a run once a request of its last point has finished.
type interrupter struct {
	Observer
	cancel func()
}

func (i interrupter) Progress(p runner.Progress) {
	if p.Step == p.Steps && p.Completed > 0 {
		i.cancel()
	}
}

func TestResumingMeasuresAnInterruptedPointAgain(t *testing.T) {
	b := newBench(t)
	server, err := sim.Listen(b.address, sim.Config{Fixed: quick})
	b.check(err)
	defer server.Close()
	// The last point takes 0.9 s, and progress is reported every 0.2 s.
	trial := b.trial("a", "", spec.Flags{"concurrency": {"30,1"}, "requests": {"30"}, "output-tokens": {"30"}})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	b.Observer = interrupter{b, cancel}
	outcomes, err := b.Sweep(ctx, []Trial{trial})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	trial.Earlier = outcomes[0].Rows
	b.wantRows(trial.Earlier, "0.0 ok", "0.1 interrupted")
	b.wantRequests(trial.Earlier[0].RunID, 30+*trial.Earlier[1].Completed)

	b.Observer = b
	run := b.open(trial)
	b.launch(run)
	b.check(b.Warehouse.Edit([]string{trial.Earlier[0].RunID}, func(row *schema.Result) error {
		row.Tags = map[string]string{"baseline": "exclude"}
		return nil
	}))
	rows := b.publish(run, schema.RunComplete)
	b.wantMention(b.warnings, "perfdb tag "+rows[0].RunID+" 'tags.baseline=exclude'")
	b.wantRows(rows, "0.0 ok", "0.1 ok")
	b.wantRequests(rows[0].RunID, 60)
}

func (b *bench) wantRequests(runID string, want int) {
	b.Helper()
	got := 0
	b.check(b.Warehouse.ScanRequests(runID, func(rows ...schema.Request) error {
		got += len(rows)
		return nil
	}))
	if got != want {
		b.Errorf("the run has %d requests, want %d", got, want)
	}
}
