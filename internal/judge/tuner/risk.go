package tuner

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A cause is a guess at why a setup failed: every setup with such values of these flags does.
// It holds the values that it allows for each flag that it names. Too little memory names large
// values of several flags, and a pair that the server refuses names two.
type cause []condition

type condition struct {
	flag   int
	allows []bool // by value
}

func (c cause) covers(setup Setup) bool {
	for _, condition := range c {
		if !condition.allows[setup[condition.flag]] {
			return false
		}
	}
	return true
}

// guessCause names up to three flags of a setup that failed.
func guessCause(axes []axis, failed Setup, random *rand.Rand) cause {
	var c cause
	for _, flag := range random.Perm(len(axes))[:1+random.IntN(min(3, len(axes)))] {
		c = append(c, condition{flag: flag, allows: guessValues(axes[flag], failed[flag], random)})
	}
	return c
}

// guessValues returns a choice alone, or a number with all that lie beyond some bound.
func guessValues(a axis, value int, random *rand.Rand) []bool {
	allows := make([]bool, len(a))
	allows[value] = true
	// Faults lie at the ends, so a large value is more likely too large than too small.
	upward := random.Float64() < 0.1+0.8*a[value]
	slack := random.Float64() * random.Float64()
	for i, place := range a {
		if upward && place >= a[value]*(1-slack) || !upward && 1-place >= (1-a[value])*(1-slack) {
			allows[i] = true
		}
	}
	return allows
}

// A diagnosis is the causes that could explain one failure, each with its chance.
// What the chances leave of 1 is that of a failure that says nothing of other setups.
type diagnosis struct {
	causes  []cause
	chances []float64
}

func diagnose(axes []axis, failure Setup, failed, served []Setup, random *rand.Rand) diagnosis {
	const (
		guesses = 200
		// Of a failure of its own, in guesses.
		loneWeight = guesses / 10
		// A cause is so much likelier for each other failure that it explains.
		perFailure = 8
	)
	var d diagnosis
	total := float64(loneWeight)
	for range guesses {
		c := guessCause(axes, failure, random)
		if slices.ContainsFunc(served, c.covers) {
			continue
		}
		explained := 0.0
		for _, other := range failed {
			if !other.is(failure) && c.covers(other) {
				explained++
			}
		}
		weight := math.Pow(perFailure, min(explained, 20))
		d.causes, d.chances = append(d.causes, c), append(d.chances, weight)
		total += weight
	}
	for i := range d.chances {
		d.chances[i] /= total
	}
	return d
}

// A risk is what the failures so far say of other setups.
type risk []diagnosis

func riskOf(axes []axis, failed, served []Setup, random *rand.Rand) risk {
	var r risk
	for _, failure := range failed {
		r = append(r, diagnose(axes, failure, failed, served, random))
	}
	return r
}

// chanceToServe is 1 for a setup that is like none that failed.
func (r risk) chanceToServe(setup Setup) float64 {
	chance := 1.0
	for _, d := range r {
		shared := 0.0
		for i, c := range d.causes {
			if c.covers(setup) {
				shared += d.chances[i]
			}
		}
		chance *= max(1-shared, 1e-6)
	}
	return chance
}
