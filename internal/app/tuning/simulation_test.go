package tuning

import (
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge"
	"perfdb/internal/judge/tuner"
	"perfdb/schema"
)

// firstSeed is far from the seeds on which the method was developed.
const firstSeed = 50_000

// redraws is how often each tuning's final launches are drawn. Which they are never depends on what they read.
const redraws = 20

// A tally is what many tunings came to.
type tally struct {
	distances, byChance []float64 // below the best setup, in percent
	crashes             int
	claims              int // estimates from final launches
	held, gains         int // of those: the interval holds the truth; the verdict is better
	effects, heldEffect int
	idle, idleBlamed    int // effects that are truly none; of those, said to matter
}

func (y *tally) add(t *testing.T, s surface, seed uint64) {
	t.Helper()
	b := newBench(t, s, seed, nil)
	result := b.tune(t)
	var speeds []float64
	for _, setup := range s.setups() {
		speeds = append(speeds, s.speedAt(setup))
	}
	best := slices.Max(speeds)
	y.distances = append(y.distances, 100*(1-s.speed(result.Winner.Values)/best))
	for range 10 {
		y.byChance = append(y.byChance, 100*(1-searchAtRandom(speeds, b.random)/best))
	}
	for _, trial := range result.Trials {
		if trial.Value == nil {
			y.crashes++
		}
	}
	y.addEffects(s, result)
	truth := 100 * (s.speed(result.Challenger.Values)/s.speed(result.Reference.Values) - 1)
	y.addClaim(result.Estimate, truth)
	for range redraws - 1 {
		y.addClaim(b.redrawFinals(t), truth)
	}
}

// searchAtRandom spends the whole budget on distinct setups, and takes the one that read highest.
func searchAtRandom(speeds []float64, random *rand.Rand) (speed float64) {
	highest := 0.0
	for _, i := range random.Perm(len(speeds))[:DefaultBudget] {
		if reading := speeds[i] * math.Exp(0.03*random.NormFloat64()); reading > highest {
			highest, speed = reading, speeds[i]
		}
	}
	return speed
}

func (y *tally) addClaim(e judge.Estimate, truth float64) {
	y.claims++
	if *e.LowPct <= truth && truth <= *e.HighPct {
		y.held++
	}
	if e.Verdict == judge.Better {
		y.gains++
	}
}

func (y *tally) addEffects(s surface, result *tuner.Result) {
	for _, effect := range result.Effects {
		other := maps.Clone(result.Winner.Values)
		other[effect.Flag] = effect.Other
		truth := 100 * (s.speed(other)/s.speed(result.Winner.Values) - 1)
		y.effects++
		if effect.LowPct <= truth && truth <= effect.HighPct {
			y.heldEffect++
		}
		if truth == 0 {
			y.idle++
		}
		if truth == 0 && effect.Mattered == tuner.Mattered {
			y.idleBlamed++
		}
	}
}

func (b *bench) redrawFinals(t *testing.T) judge.Estimate {
	t.Helper()
	for _, launch := range b.launches {
		if launch.Stage == schema.StageFinal {
			b.measure(&launch.Rows[0])
		}
	}
	launches, err := b.read(b.launches)
	if err != nil {
		t.Fatal(err)
	}
	sides := b.Problem.Finalists(launches)
	options := judge.CompareOptions{Metrics: []schema.Metric{b.Problem.Metric}}
	comparison, err := judging.CompareSides(t.Context(), b, sides, options)
	if err != nil {
		t.Fatal(err)
	}
	return comparison.Headline(sides[1].Ref)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func share(part, whole int) float64 { return 100 * float64(part) / float64(whole) }

func needDrills(t *testing.T) {
	t.Helper()
	if os.Getenv("PERFDB_DRILLS") == "" {
		t.Skip("set PERFDB_DRILLS=1 for the simulation at full size")
	}
}

func TestSurfacesAreLargeAndATenthCrashes(t *testing.T) {
	t.Parallel()
	for _, s := range append(rugged(firstSeed), flat()) {
		setups := s.setups()
		serving := slices.DeleteFunc(slices.Clone(setups), func(setup []int) bool { return s.speedAt(setup) == 0 })
		crashing := 100 - share(len(serving), len(setups))
		if len(setups) < 500 || crashing < 8 || crashing > 12 || s.speedAt(setups[0]) == 0 {
			t.Errorf("%s: %d setups, of which %.1f%% crash", s.name, len(setups), crashing)
		}
	}
}

func TestSearchFindsMoreThanChance(t *testing.T) {
	t.Parallel()
	var y tally
	for i, s := range rugged(firstSeed)[:3] {
		y.add(t, s, firstSeed+uint64(i))
	}
	if ours, chance := median(y.distances), median(y.byChance); ours > chance/2 {
		t.Errorf("the winner is %.1f%% from the best, and random search %.1f%%", ours, chance)
	}
}

// This gives the figures of docs/tuning.md. Random search spends all its launches on searching, and
// takes its highest reading. Of 451 flags without effect, 2 were said to matter.
func TestDrillSearchAgainstChance(t *testing.T) {
	needDrills(t)
	const trials = 40
	tallies := make([]tally, len(rugged(0)))
	t.Run("surfaces", func(t *testing.T) {
		for i, s := range rugged(0) {
			t.Run(s.name, func(t *testing.T) {
				t.Parallel()
				y := &tallies[i]
				for seed := uint64(firstSeed); seed < firstSeed+trials; seed++ {
					y.add(t, rugged(seed)[i], seed)
				}
				ours, chance := median(y.distances), median(y.byChance)
				t.Logf("%d setups: %.1f%% from the best, and by chance %.1f%%; at worst one time in ten %.1f%%; "+
					"%.1f crashes; the interval holds %.1f%%", len(s.setups()), ours, chance,
					slices.Sorted(slices.Values(y.distances))[trials*9/10],
					float64(y.crashes)/trials, share(y.held, y.claims))
				if ours > chance/2 {
					t.Error("that is more than half as far as random search")
				}
			})
		}
	})
	var all tally
	for _, y := range tallies {
		all.claims, all.held = all.claims+y.claims, all.held+y.held
		all.effects, all.heldEffect = all.effects+y.effects, all.heldEffect+y.heldEffect
		all.idle, all.idleBlamed = all.idle+y.idle, all.idleBlamed+y.idleBlamed
	}
	held, heldEffect := share(all.held, all.claims), share(all.heldEffect, all.effects)
	blamed := share(all.idleBlamed, all.idle)
	t.Logf("the interval holds %.1f%% of %d gains; a flag's range holds %.1f%% of %d effects; "+
		"%.1f%% of %d flags without effect are said to matter",
		held, all.claims, heldEffect, all.effects, blamed, all.idle)
	if held < 93 || held > 97 || heldEffect < 80 || blamed > 5 {
		t.Error("want 93 to 97%, at least 80% and at most 5%")
	}
}

func TestDrillFlatSurface(t *testing.T) {
	needDrills(t)
	var y tally
	for seed := range uint64(60) {
		y.add(t, flat(), firstSeed+seed)
	}
	claimed, blamed := share(y.gains, y.claims), share(y.idleBlamed, y.idle)
	t.Logf("a gain is claimed in %.1f%% of %d; the interval holds %.1f%%; %.1f%% of %d flags are said to matter",
		claimed, y.claims, share(y.held, y.claims), blamed, y.idle)
	if claimed > 5 || blamed > 5 {
		t.Error("want at most 5% of each")
	}
}
