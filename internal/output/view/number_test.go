package view

import (
	"math"
	"testing"
)

func TestNumber(t *testing.T) {
	for x, want := range map[float64]string{18093.4: "18,093", 99.96: "100", 13.24: "13.2", 9.996: "10.0", 1: "1.00", 0.51234: "0.512", 0: "0", -219: "-219"} {
		if got := Number(x); got != want {
			t.Errorf("%v: %s, want %s", x, got, want)
		}
	}
}

func TestCount(t *testing.T) {
	if got := Count(1, "launch") + ", " + Count(2, "launch") + ", " + Count(1200, "run"); got != "1 launch, 2 launches, 1,200 runs" {
		t.Error(got)
	}
}

func TestZeroHasNoSign(t *testing.T) {
	zero := math.Copysign(0, -1)
	if got := Number(zero) + " " + valueCell(zero).Text + " " + Percent(-0.01); got != "0 0 0.0%" {
		t.Error(got)
	}
}
