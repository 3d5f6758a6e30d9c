package lab

import (
	"testing"
	"time"
)

func TestTheTimeLeftComesFromLaunchesThatServed(t *testing.T) {
	for name, c := range map[string]struct {
		budget Budget
		left   time.Duration
		bound  bool
	}{
		"a sweep":      {Budget{Limit: 6, planned: true}, 6 * time.Minute, false},
		"an open end":  {Budget{Limit: 6}, 9 * time.Minute, true},
		"a likely end": {Budget{Limit: 60, Expected: 5}, 4 * time.Minute, false},
	} {
		c.budget.charge(time.Second, false)
		if start := c.budget.next(); start.TimeLeft != 0 || start.Number != 2 {
			t.Errorf("%s, after a failure: %+v", name, start)
		}
		c.budget.charge(time.Minute, true)
		c.budget.charge(3*time.Minute, true)
		if start := c.budget.next(); start.TimeLeft != c.left || start.LeftAtMost != c.bound || start.Number != 4 {
			t.Errorf("%s: %+v", name, start)
		}
	}
}
