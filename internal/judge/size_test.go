package judge

import (
	"math/rand/v2"
	"testing"

	"perfdb/schema"
)

func BenchmarkBaselineOf10000Launches(b *testing.B) {
	past := (&lab{random: rand.New(rand.NewPCG(1, 0))}).launch(setup{cv: 0.03}, 10_000)
	for b.Loop() {
		if _, err := NewBaseline(past, BaselineOptions{}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkCompare10000PointsPerGPU(b *testing.B) {
	l := &lab{random: rand.New(rand.NewPCG(1, 0))}
	sides := []schema.Selection{l.launch(setup{name: "a", cv: 0.03, points: 10_000}, 3), l.launch(setup{name: "b", cv: 0.03, points: 10_000}, 3)}
	for i, side := range sides {
		for r := range side.Rows {
			side.Rows[r].GPUCount = new(i + 1)
		}
	}
	for b.Loop() {
		if _, err := Compare(sides, CompareOptions{PerGPU: true}); err != nil {
			b.Fatal(err)
		}
	}
}
