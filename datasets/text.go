// Package datasets holds the data that is built into perfdb: presets, the words
// of prompts, and published results.
package datasets

import (
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
)

//go:embed text/words.txt
var commonWords string

//go:embed text/grammar.txt
var grammarText string

// CommonWords lists short English words that most tokenizers read as one token
// after a space.
func CommonWords() []string {
	return strings.Fields(commonWords)
}

// grammar maps a name to its alternatives, each a list of words and <names>.
var grammar = sync.OnceValue(func() map[string][][]string {
	rules := map[string][][]string{}
	for line := range strings.Lines(grammarText) {
		if name, alternatives, ok := strings.Cut(line, " = "); ok {
			for alternative := range strings.SplitSeq(alternatives, "|") {
				rules[name] = append(rules[name], strings.Fields(alternative))
			}
		}
	}
	return rules
})

// Prose yields endless English text, the same on every call, as words and
// punctuation marks. It is generated from a grammar, so it reads like a report
// but means nothing.
func Prose() iter.Seq[string] {
	return func(yield func(string) bool) {
		random := rand.New(rand.NewPCG(1, 2))
		for more := true; more; {
			more = expand("<sentence>", random, yield)
		}
	}
}

func expand(symbol string, random *rand.Rand, yield func(string) bool) bool {
	if !isName(symbol) {
		return yield(symbol)
	}
	alternatives := grammar()[symbol]
	for _, part := range alternatives[random.IntN(len(alternatives))] {
		if !expand(part, random, yield) {
			return false
		}
	}
	return true
}

func isName(symbol string) bool {
	return symbol[0] == '<'
}

// ProseWords lists, in order, everything that Prose can yield.
func ProseWords() []string {
	words := map[string]bool{}
	for _, alternatives := range grammar() {
		for _, symbol := range slices.Concat(alternatives...) {
			if !isName(symbol) {
				words[symbol] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(words))
}

// ProseHash changes when the grammar does, so that results on different texts
// never pair.
func ProseHash() string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(grammarText), " ")))
	return hex.EncodeToString(sum[:8])
}
