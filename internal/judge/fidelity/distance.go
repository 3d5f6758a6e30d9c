package fidelity

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"perfdb/schema"
)

// A tally adds up the differences at some places.
type tally struct {
	kl       float64
	agreeing int
	places   int
}

func (t tally) plus(other tally) tally {
	return tally{t.kl + other.kl, t.agreeing + other.agreeing, t.places + other.places}
}

func (t tally) meanKL() float64    { return t.kl / float64(t.places) }
func (t tally) agreement() float64 { return float64(t.agreeing) / float64(t.places) }

// at compares two predictions that follow the same tokens.
func at(reference, candidate *schema.Probe) tally {
	t := tally{kl: divergence(reference, candidate), places: 1}
	if sharesFirstChoice(reference, candidate) {
		t.agreeing = 1
	}
	return t
}

// sharesFirstChoice allows for ties, which 16-bit logits often have.
func sharesFirstChoice(a, b *schema.Probe) bool {
	for i, id := range a.TopTokenIDs {
		logprob, known := logprobOf(b, id)
		if a.TopLogprobs[i] == a.TopLogprobs[0] && known && logprob == b.TopLogprobs[0] {
			return true
		}
	}
	return false
}

func logprobOf(row *schema.Probe, id int) (logprob float64, known bool) {
	if i := slices.Index(row.TopTokenIDs, id); i >= 0 {
		return row.TopLogprobs[i], true
	}
	return *row.Logprob, id == *row.TokenID
}

// divergence is the KL divergence over the reference's known tokens, with all others as
// one. A token that the candidate does not list gets the most that it can have.
func divergence(reference, candidate *schema.Probe) float64 {
	// Rounding leaves the rest this uncertain.
	const leastRest = 1e-4
	ids := reference.TopTokenIDs
	if !slices.Contains(ids, *reference.TokenID) {
		ids = append(slices.Clip(ids), *reference.TokenID)
	}
	ceiling := candidate.TopLogprobs[len(candidate.TopLogprobs)-1]
	sum, restP, restQ := 0.0, 1.0, 1.0
	for _, id := range ids {
		logP, _ := logprobOf(reference, id)
		logQ, known := logprobOf(candidate, id)
		if !known && logP <= ceiling {
			continue
		}
		if !known {
			logQ = ceiling
		}
		p, q := math.Exp(logP), math.Exp(logQ)
		sum += p*(logP-logQ) - p + q // each such term is at least 0, however the values were rounded
		restP -= p
		restQ -= q
	}
	restP, restQ = max(restP, leastRest), max(restQ, leastRest)
	return sum + restP*math.Log(restP/restQ) - restP + restQ
}

// A sample holds a tally for each unit that is resampled whole, since the tokens of a text are not independent.
type sample map[string]tally

func (s sample) add(unit string, t tally) { s[unit] = s[unit].plus(t) }

func (s sample) total() (sum tally) {
	for _, unit := range slices.Sorted(maps.Keys(s)) {
		sum = sum.plus(s[unit])
	}
	return sum
}

type interval struct{ low, high float64 }

// intervals gives 95% bootstrap intervals of a sample that is not empty.
func (s sample) intervals() (kl, agreement interval) {
	const draws, tail = 1000, 25
	var units []tally
	for _, unit := range slices.Sorted(maps.Keys(s)) {
		units = append(units, s[unit])
	}
	random := rand.New(rand.NewPCG(1, 1)) // the same rows always give the same figures
	kls, agreements := make([]float64, draws), make([]float64, draws)
	for i := range draws {
		var sum tally
		for range units {
			sum = sum.plus(units[random.IntN(len(units))])
		}
		kls[i], agreements[i] = sum.meanKL(), sum.agreement()
	}
	slices.Sort(kls)
	slices.Sort(agreements)
	return interval{kls[tail], kls[draws-1-tail]}, interval{agreements[tail], agreements[draws-1-tail]}
}
