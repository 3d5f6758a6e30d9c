package stats

import (
	"math"
	"slices"
	"testing"
)

// The error rates of these methods are measured in package judge, through the commands' own code.

func TestHolmStopsAtTheFirstMiss(t *testing.T) {
	// Sorted, they are held against 0.0125, 0.0167, 0.025 and 0.05.
	got := Holm([]float64{0.04, 0.012, 0.03, 0.016}, 0.05)
	if want := []bool{false, true, false, true}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRoundOutward(t *testing.T) {
	for limit, want := range map[float64][2]float64{
		9951.3: {9950, 9960}, 0.012345: {0.0123, 0.0124}, 999.5: {999, 1000}, 1000: {1000, 1000}, 110.00000000000001: {110, 110},
	} {
		if got := [2]float64{RoundOutward(limit, false), RoundOutward(limit, true)}; got != want {
			t.Errorf("%g rounds to %v, want %v", limit, got, want)
		}
	}
}

func TestClearlyMoreFailures(t *testing.T) {
	for _, c := range []struct {
		now, before Tally
		want        bool
	}{
		{Tally{1, 32}, Tally{0, 32}, false},
		{Tally{8, 32}, Tally{0, 32}, true},
		{Tally{500, 100_000}, Tally{0, 100_000}, false}, // under a percentage point
		{Tally{24, 200}, Tally{20, 200}, false},
		{Tally{8, 32}, Tally{}, false},
	} {
		if got := c.now.ClearlyAbove(c.before); got != c.want {
			t.Errorf("%v above %v: %t", c.now, c.before, got)
		}
	}
}

func TestSteps(t *testing.T) {
	level := func(value float64, n int) []float64 { return slices.Repeat([]float64{math.Log(value)}, n) }
	for name, c := range map[string]struct {
		values        []float64
		steps, spikes []int
	}{
		"one value":       {values: level(1, 1)},
		"no scatter":      {values: level(5, 20)},
		"under 1%":        {values: slices.Concat(level(1000, 20), level(995, 20))},
		"a spike":         {values: slices.Concat(level(100, 9), level(50, 1), level(100, 9)), spikes: []int{9}},
		"only the newest": {values: slices.Concat(level(100, 9), level(50, 1)), spikes: []int{9}},
		"the newest two":  {values: slices.Concat(level(100, 9), level(50, 2)), steps: []int{9}},
		"there and back":  {values: slices.Concat(level(100, 20), level(110, 5), level(100, 20)), steps: []int{20, 25}},
	} {
		steps, spikes := Steps(c.values)
		if !slices.EqualFunc(steps, c.steps, func(s Step, at int) bool { return s.At == at }) || !slices.Equal(spikes, c.spikes) {
			t.Errorf("%s: steps %v and spikes %v, want %v and %v", name, steps, spikes, c.steps, c.spikes)
		}
	}
}
