package report

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"perfdb/schema"
)

func TestARankingIsExactAndKeepsFewValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, draw := range map[string]func() float64{
		"narrow":       func() float64 { return 20 + random.NormFloat64()/10 },
		"wide":         func() float64 { return math.Exp(4 * random.NormFloat64()) },
		"tied":         func() float64 { return float64(random.IntN(3)) },
		"about a zero": random.NormFloat64,
	} {
		for _, count := range []int{1, 2, 300, 40_000} {
			values := make([]float64, count)
			for i := range values {
				values[i] = draw()
			}
			for _, r := range []*ranking{newRanking(50), newRanking(everyPercentile...)} {
				checkRanking(t, name, r, slices.Clone(values))
			}
		}
	}
}

func checkRanking(t *testing.T, name string, r *ranking, values []float64) {
	t.Helper()
	for _, x := range values {
		r.add(x)
	}
	r.beginSecondPass()
	slices.Sort(values)
	for _, x := range values {
		r.add(x)
	}
	count := len(values)
	for i, got := range r.values() {
		if want := schema.Percentile(values, r.percentiles[i]); got != want {
			t.Errorf("%s, %d values: p%v is %v, want %v", name, count, r.percentiles[i], got, want)
		}
	}
	if count > 1000 && len(r.kept) > count/4 {
		t.Errorf("%s: it kept %d of %d values", name, len(r.kept), count)
	}
}
