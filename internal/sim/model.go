package sim

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	// Each context has this many likely tokens, a few more than a client may ask for.
	likelyTokens = maxLogprobs + 4

	// Past this many tokens, the break Long strikes.
	longContext = 1000
)

// Each of these is one token in either tokenizer, whatever stands around it.
const commonWords = ` a act add age ago aid aim air all an and any arm art as ask at bad bag bar bay be bed bee big bit box
 boy bus but buy by can cap car cat cow cup cut day den did dig do dog dry due ear eat egg end eye far fed few fit fix fly
 fog for fox fun gap get go got had has hat he her hid him his hit hot how ice if in ink is it its jar job joy key kid law
 lay led leg let lid lie log lot low man map may me men met mix mud my net new no nor not now oak odd of off oil old on one
 or our out owl own pan pay pen pet pie pin pot put ran raw red rim rod row run sad sat saw say sea see set she shy sit six
 sky so son sum sun tap tea ten the tie tin tip to too top toy try two up us use van was way we web wet who why win yes yet you`

// Garbage is made of these, and the sound model finds two of them in a token unlikely.
const rareLetters = "jqxz"

// A languageModel gives the probabilities of the token after a history, from a hash of it.
//
// It knows no language. So that ordinary text scores as under a real model, it
// cheats when it scores: a token that it would not have thought of takes the
// place of one that it did. Its own replies need no such help, so they score
// exactly as they were generated.
type languageModel struct {
	tokenizer tokenizer
	answers   Answers
	seed      dice
	words     []int
	garbage   []int
	stop      int
}

func newModel(name string, t tokenizer, answers Answers) *languageModel {
	m := &languageModel{tokenizer: t, answers: answers, seed: diceOf(name), stop: t.id(endOfTurn)}
	for word := range strings.FieldsSeq(commonWords) {
		m.words = append(m.words, t.id(" "+word))
	}
	for _, first := range rareLetters {
		for _, second := range rareLetters {
			for third := 'a'; third <= 'z'; third++ {
				m.garbage = append(m.garbage, t.id(string([]rune{' ', first, second, third})))
			}
		}
	}
	return m
}

// A pass is the model at work on one request.
type pass struct {
	*languageModel
	history *history
	noise   dice // differs between requests, as their batches do
}

func (m *languageModel) newPass() *pass {
	return &pass{languageModel: m, history: newHistory(m.seed), noise: dice(rand.Uint64())} //nolint:gosec // it guards nothing
}

func (p *pass) read(tokens ...int) {
	for _, token := range tokens {
		p.history.read(token, p.tokenizer.decode(token))
	}
}

// score reads a prompt and returns a position for each token. The first has no choices.
func (p *pass) score(prompt []int) []position {
	positions := []position{{choice: choice{token: prompt[0]}}}
	p.read(prompt[0])
	for _, token := range prompt[1:] {
		d := p.next(false)
		if d.peaked && d.index(token) < 0 && p.isOrdinary(token) {
			d.adopt(token, p.history.hash.with(token))
		}
		p.finish(&d)
		positions = append(positions, d.position(token, p.history.hash))
		p.read(token)
	}
	return positions
}

// generate returns a greedy reply of up to limit tokens. A token that ends it
// cannot come among the first least.
func (p *pass) generate(least, limit int, ignoreStop, cacheHit bool) (reply []position, finishReason string) {
	broken := p.answers.Break
	for len(reply) < limit {
		d := p.next(broken == Decode || broken == Cache && cacheHit)
		if broken == Empty {
			d.insistOn(p.stop)
		}
		p.finish(&d)
		token := d.choices[0].token
		if token == p.stop && len(reply) < least {
			token = d.choices[1].token
		}
		reply = append(reply, d.position(token, p.history.hash))
		if token == p.stop && !ignoreStop {
			return reply, finishStop
		}
		p.read(token)
	}
	return reply, finishLength
}

// next returns the logits of the next token.
func (p *pass) next(garbled bool) distribution {
	h, broken := p.history, p.answers.Break
	if garbled || broken == Random || broken == Turns && h.userTurns > 1 || broken == Long && h.length > longContext {
		return flatDistribution(h.hash, p.garbage, p.tokenizer.size())
	}
	d := peakedDistribution(h.hash, p.words)
	switch {
	case broken == Bang:
		d.insistOn(p.tokenizer.id("!"))
		d.peaked = false
	case h.stopIsDue() && broken != Endless:
		d.insistOn(p.stop)
	}
	return d
}

// finish turns logits into this server's log probabilities.
func (p *pass) finish(d *distribution) {
	// Seeded by its size, a shift is the same in each launch and unrelated to any other.
	shift := dice(math.Float64bits(p.answers.Shift))
	d.perturb(p.answers.Shift, p.history.hash^shift)
	d.perturb(*p.answers.Noise, p.history.hash^p.noise)
	d.normalize()
}

// isOrdinary tells text from what a broken model writes.
func (p *pass) isOrdinary(token int) bool {
	text := p.tokenizer.decode(token)
	if text == "!" && p.history.last == "!" {
		return false
	}
	rare := slices.DeleteFunc([]byte(text), func(letter byte) bool { return strings.IndexByte(rareLetters, letter) < 0 })
	return len(rare) < 2
}
