package fidelity

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"perfdb/schema"
)

// predicted returns the row of a distribution, for a text whose token is the one given.
func predicted(p []float64, token int) *schema.Probe {
	ids := make([]int, len(p))
	for i := range ids {
		ids[i] = i
	}
	slices.SortStableFunc(ids, func(a, b int) int { return cmp.Compare(p[b], p[a]) })
	row := &schema.Probe{TokenID: &token, Logprob: new(math.Log(p[token])), TopTokenIDs: ids[:min(5, len(ids))]}
	for _, id := range row.TopTokenIDs {
		row.TopLogprobs = append(row.TopLogprobs, math.Log(p[id]))
	}
	return row
}

func softmax(logits []float64) []float64 {
	p := make([]float64, len(logits))
	sum := 0.0
	for _, logit := range logits {
		sum += math.Exp(logit)
	}
	for i, logit := range logits {
		p[i] = math.Exp(logit) / sum
	}
	return p
}

func TestDivergenceIsCloseBelowTheTruth(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, size := range []float64{0.02, 0.3, 3} {
		var measured, truth float64
		for range 500 {
			a, b := make([]float64, 40), make([]float64, 40)
			for i := range a {
				a[i] = 3 * random.NormFloat64()
				b[i] = a[i] + size*random.NormFloat64()
			}
			p, q := softmax(a), softmax(b)
			for i := range p {
				truth += p[i] * math.Log(p[i]/q[i])
			}
			token := random.IntN(len(p))
			measured += divergence(predicted(p, token), predicted(q, token))
		}
		if measured > truth || measured < 0.5*truth {
			t.Errorf("logits moved by %g: measured %g of a true %g", size, measured/500, truth/500)
		}
	}
}

func TestTiesAgree(t *testing.T) {
	tie := predicted([]float64{0.4, 0.4, 0.2}, 0)
	first, second := predicted([]float64{0.41, 0.39, 0.2}, 0), predicted([]float64{0.39, 0.41, 0.2}, 0)
	if !sharesFirstChoice(tie, second) || !sharesFirstChoice(second, tie) || sharesFirstChoice(first, second) {
		t.Error("a tie agrees with either of its tokens, and nothing else does")
	}
}

// Every token of a text shares that text's error, so an interval over tokens would be ten times too narrow.
func TestIntervalsHoldOverTexts(t *testing.T) {
	const trials, texts, tokens = 200, 32, 100
	random := rand.New(rand.NewPCG(5, 6))
	held := 0
	for range trials {
		s := sample{}
		for text := range texts {
			s.add(string(rune('A'+text)), tally{kl: tokens * (0.5 + random.Float64()), places: tokens})
		}
		if kl, _ := s.intervals(); kl.low <= 1 && 1 <= kl.high {
			held++
		}
	}
	if held < 0.9*trials || held > 0.99*trials {
		t.Errorf("%d of %d intervals hold the truth", held, trials)
	}
}
