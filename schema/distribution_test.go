package schema

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestPercentilesInterpolateAsNumPyDoes(t *testing.T) {
	values := sorted([]float64{40, 10, 30, 20})
	for p, want := range map[float64]float64{0: 10, 50: 25, 90: 37, 99: 39.7, 100: 40} {
		if got := percentile(values, p); math.Abs(got-want) > 1e-9 {
			t.Errorf("p%g = %g, want %g", p, got, want)
		}
	}
	if mean, p50, _, _, _ := describe(sorted(nil)); mean != nil || p50 != nil {
		t.Error("an empty set has a mean or a median")
	}
}

func TestGapsStayWithinTheirStatedError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var all, one Gaps
	var exact []float64
	for _, count := range []int{0, 1, 100, maxPendingGaps, 50_000} {
		one.Reset()
		for i := range count {
			gap := math.Exp(3*random.NormFloat64()) * float64(min(i%10, 1)) // a tenth are zero
			one.Add(gap)
			exact = append(exact, gap)
		}
		all.absorb(&one)
	}
	want := sorted(exact)
	for p := 0.0; p <= 100; p += 2.5 {
		if got, want := percentile(&all, p), percentile(want, p); math.Abs(got-want) > 0.002*want {
			t.Errorf("p%g = %g, want %g", p, got, want)
		}
	}
	if math.Abs(all.mean()/want.mean()-1) > 1e-9 {
		t.Errorf("mean = %g, want %g", all.mean(), want.mean())
	}
}

func TestGapsDoNotGrowWithTheirNumber(t *testing.T) {
	var gaps Gaps
	for i := range 1_000_000 {
		gaps.Add(10 + float64(i%1000)/100)
	}
	if held := cap(gaps.pending) + len(gaps.buckets); held > 2*maxPendingGaps {
		t.Errorf("%d values are held", held)
	}
}
