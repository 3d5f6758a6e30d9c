package datasets

import (
	"regexp"
	"slices"
	"testing"
)

// Prompts put these words into JSON without escaping them.
func TestWordsArePlain(t *testing.T) {
	plain := regexp.MustCompile(`^([A-Za-z]+|[.,?])$`)
	for _, word := range slices.Concat(CommonWords(), ProseWords()) {
		if !plain.MatchString(word) {
			t.Errorf("%q is not a plain word", word)
		}
	}
}

func TestProseReachesEveryWordOfItsGrammar(t *testing.T) {
	seen, n := map[string]bool{}, 0
	for word := range Prose() {
		if seen[word], n = true, n+1; n == 100_000 {
			break
		}
	}
	if len(seen) != len(ProseWords()) {
		t.Errorf("the prose has %d words and the grammar %d", len(seen), len(ProseWords()))
	}
}
