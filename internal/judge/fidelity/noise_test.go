package fidelity

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"perfdb/schema"
)

// scoredWith returns a launch of one model, whose logits are moved by an error and then
// rounded to a step. Its two passes are equal to the bit.
func scoredWith(id uint64, errorSD, step float64) Side {
	model, errors := rand.New(rand.NewPCG(1, 2)), rand.New(rand.NewPCG(id, 3))
	var scores, again []schema.Probe
	for text := range 16 {
		for position := range 40 {
			logits := make([]float64, 12)
			for i := range logits {
				logits[i] = math.Round((2*model.NormFloat64()+errorSD*errors.NormFloat64())/step) * step
			}
			row := *predicted(softmax(logits), 0)
			row.LaunchID, row.Text, row.Kind = fmt.Sprint(id), fmt.Sprint(text), schema.TextProse
			row.Pass, row.Position = schema.PassScore, position
			scores = append(scores, row)
			row.Pass = schema.PassRescore
			again = append(again, row)
		}
	}
	return Side{Answers: []schema.Answers{{ProbeBadReplies: new(0.0)}}, Probes: append(scores, again...)}
}

func TestRoundingIsNoShift(t *testing.T) {
	const coarse, fine = 1.0 / 8, 1e-6
	for name, c := range map[string]struct {
		errorSD, step float64
		want          Verdict
	}{
		"16 bits, rounded anew":      {0.03, coarse, Same},
		"16 bits, and a real shift":  {0.12, coarse, Shifted},
		"32 bits, which cannot hide": {0.03, fine, Shifted},
	} {
		if got := Compare(scoredWith(1, c.errorSD, c.step), scoredWith(2, c.errorSD, c.step)); got.Verdict != c.want {
			t.Errorf("%s: %s, with KL %g and noise %g", name, got.Verdict, *got.KL, *got.NoiseKL)
		}
	}
}

func TestAStrayLaunchExcusesNoShift(t *testing.T) {
	const step = 1e-6
	var reference Side
	for id, errorSD := range []float64{0.001, 0.001, 0.3} {
		one := scoredWith(uint64(id), errorSD, step)
		reference.Answers = append(reference.Answers, one.Answers...)
		reference.Probes = append(reference.Probes, one.Probes...)
	}
	if got := Compare(reference, scoredWith(9, 0.1, step)); got.Verdict != Shifted {
		t.Errorf("%s, with KL %g and noise %g", got.Verdict, *got.KL, *got.NoiseKL)
	}
}
