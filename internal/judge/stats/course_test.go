package stats

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
)

// wandering returns 900 values with a noise of 0.8%, on a level that follows a
// slow wave of 1% or takes a random step each run.
func wandering(random *rand.Rand, wave, step float64) []float64 {
	values := make([]float64, 900)
	level, phase := 0.0, 2*math.Pi*random.Float64()
	for i := range values {
		level += step * random.NormFloat64()
		values[i] = level + wave*math.Sin(phase+2*math.Pi*float64(i)/200) + 0.008*random.NormFloat64()
	}
	return values
}

// In 500 series of 900 runs with a noise of 0.8%, a level's start was found within five runs this often:
//
//	wander                    2% for 60 runs  3.5% for 15 runs  any change without them
//	±1% over 200 runs         83%             100%              5.6%
//	random walk, 0.1% a run   77%             99.6%             6.4%
//	random walk, 0.2% a run   18%             88%               3.6%
func TestRateOfFindingLevelsInAWanderingSeries(t *testing.T) {
	times, _ := strconv.Atoi(os.Getenv("PERFDB_TRIALS"))
	trials := 50 * max(times, 1)
	for name, test := range map[string]struct{ wave, step, long, short float64 }{
		"a wave":              {wave: 0.01, long: 70, short: 95},
		"steps of 0.1% a run": {step: 0.001, long: 60, short: 95},
		"steps of 0.2% a run": {step: 0.002, long: 5, short: 75},
	} {
		random := rand.New(rand.NewPCG(1, 0))
		var flat, long, short float64
		for range trials {
			share := 100 / float64(trials)
			values := wandering(random, test.wave, test.step)
			if len(Follow(values).Steps) > 0 {
				flat += share
			}
			for i := range 60 {
				values[300+i] -= 0.02
			}
			for i := range 15 {
				values[600+i] -= 0.035
			}
			steps := Follow(values).Steps
			if slices.ContainsFunc(steps, func(s Step) bool { return s.At >= 295 && s.At <= 305 }) {
				long += share
			}
			if slices.ContainsFunc(steps, func(s Step) bool { return s.At >= 595 && s.At <= 605 }) {
				short += share
			}
		}
		t.Logf("%s: 2%% for 60 runs %.1f%%, 3.5%% for 15 runs %.1f%%, any change without them %.1f%%", name, long, short, flat)
		if long < test.long || short < test.short || flat > 15 {
			t.Errorf("%s: want at least %g%% and %g%%, and at most 15%%", name, test.long, test.short)
		}
	}
}
