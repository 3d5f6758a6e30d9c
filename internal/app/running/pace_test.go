package running

import (
	"testing"
	"time"

	"perfdb/internal/plan/spec"
	"perfdb/runner"
	"perfdb/schema"
)

func paceOf(t *testing.T, flags spec.Flags) *Pace {
	plan, err := NewPlan(Request{Flags: flags})
	if err != nil {
		t.Fatal(err)
	}
	return plan.Pace()
}

func TestTheTimeLeftFollowsFromDurations(t *testing.T) {
	pace := paceOf(t, spec.Flags{"rate": {"1,2,4"}, "duration": {"1m"}, "pause": {"5s"}})
	if got := pace.Left(runner.Progress{Step: 1, Steps: 3, Elapsed: 10 * time.Second}); got != 3*time.Minute {
		t.Errorf("%s is left", got)
	}
	if got := pace.Left(runner.Progress{Step: 1}); got != 0 {
		t.Errorf("a search has %s left", got)
	}
}

func TestNoTimeLeftRestsOnAssumedSpeedsAlone(t *testing.T) {
	pace := paceOf(t, spec.Flags{"concurrency": {"8,16"}, "repeat": {"2"}})
	finish := func(point int, seconds float64) {
		row := schema.Result{Position: schema.Position{Point: point}}
		row.Status, row.DurationS = schema.StatusOK, &seconds
		pace.Finished(row)
	}
	if got := pace.Left(runner.Progress{Step: 1, Steps: 4, Elapsed: time.Second}); got != 0 {
		t.Errorf("before anything is measured, %s is left", got)
	}
	finish(0, 100)
	if got := pace.Left(runner.Progress{Step: 2, Steps: 4}); got < 300*time.Second || got > 500*time.Second {
		t.Errorf("after a point of 100 s, %s is left for it and two of twice its load", got)
	}
	finish(1, 130)
	if got := pace.Left(runner.Progress{Step: 3, Steps: 4, Elapsed: 20 * time.Second}); got != 210*time.Second {
		t.Errorf("in the second pass, %s is left", got)
	}
}
