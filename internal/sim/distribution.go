package sim

import (
	"cmp"
	"math"
	"slices"
)

// A choice is a token with its log probability, or its logit until normalize.
type choice struct {
	token   int
	logprob float64
}

// A position is a token of a text, and what the model thought there.
type position struct {
	choice
	rank    int      // from 1
	choices []choice // likeliest first
}

// A distribution lists the likeliest tokens. All others share what is left.
type distribution struct {
	choices []choice
	peaked  bool
	rest    float64 // the logit of all the others together
	other   float64 // the usual logit of one of them
}

// peakedDistribution is a trained model's: the first choice has about half the
// probability, and is now and then nearly tied with the second.
func peakedDistribution(context dice, tokens []int) distribution {
	choices := drawChoices(context, tokens, 1.6)
	last := choices[len(choices)-1].logprob
	return distribution{choices: choices, peaked: true, rest: last + 1, other: last - 7}
}

// flatDistribution is that of random weights: every token is about as likely.
func flatDistribution(context dice, tokens []int, vocabulary int) distribution {
	choices := drawChoices(context, tokens, 0.1)
	other := choices[len(choices)-1].logprob - 1
	return distribution{choices: choices, rest: other + math.Log(float64(vocabulary)), other: other}
}

// drawChoices draws distinct tokens, with logits that fall by ever smaller gaps.
func drawChoices(d dice, tokens []int, firstGap float64) []choice {
	choices := make([]choice, 0, likelyTokens)
	var logit float64
	for len(choices) < likelyTokens {
		d = d.with(0)
		token := tokens[d.below(len(tokens))]
		if slices.ContainsFunc(choices, func(c choice) bool { return c.token == token }) {
			continue
		}
		choices = append(choices, choice{token: token, logprob: logit})
		logit += math.Log(d.with(1).uniform()) * firstGap / float64(len(choices))
	}
	return choices
}

func (d *distribution) index(token int) int {
	return slices.IndexFunc(d.choices, func(c choice) bool { return c.token == token })
}

// adopt gives token the place of a choice, most often one of the first.
func (d *distribution) adopt(token int, roll dice) {
	place := math.Pow(roll.uniform(), 4) * likelyTokens
	d.choices[int(place)].token = token
}

// insistOn makes token the first choice, by more than a shift will undo.
func (d *distribution) insistOn(token int) {
	d.choices[0] = choice{token: token, logprob: 8}
}

// perturb moves the logits so that the KL divergence is about kl on average.
func (d *distribution) perturb(kl float64, roll dice) {
	if kl == 0 {
		return
	}
	// Independent errors of variance v give a divergence of v/2 × (1 − Σp²).
	const meanImpurity = 0.65
	deviation := math.Sqrt(2 * kl / meanImpurity)
	for i, c := range d.choices {
		d.choices[i].logprob += deviation * roll.with(c.token).with(0).normal()
	}
}

func (d *distribution) normalize() {
	slices.SortFunc(d.choices, func(a, b choice) int { return cmp.Compare(b.logprob, a.logprob) })
	total := math.Exp(d.rest)
	for _, c := range d.choices {
		total += math.Exp(c.logprob)
	}
	logTotal := math.Log(total)
	for i := range d.choices {
		d.choices[i].logprob -= logTotal
	}
	d.other -= logTotal
}

// position looks token up in a normalized distribution.
func (d *distribution) position(token int, context dice) position {
	if i := d.index(token); i >= 0 {
		return position{choice: d.choices[i], rank: i + 1, choices: d.choices}
	}
	depth := context.with(token).uniform()
	logprob := min(d.other+0.5, d.choices[len(d.choices)-1].logprob) - depth
	return position{choice: choice{token: token, logprob: logprob}, rank: likelyTokens + 1 + int(depth*30000), choices: d.choices}
}
