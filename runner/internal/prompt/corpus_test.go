package prompt

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"regexp"
	"testing"

	"pgregory.net/rapid"
)

var piece = regexp.MustCompile(` ?[A-Za-z]{1,5}|.`)

func tokenize(text string) (ids []int, _ error) {
	for _, token := range piece.FindAllString(text, -1) {
		ids = append(ids, int(crc32.ChecksumIEEE([]byte(token))))
	}
	return ids, nil
}

func TestPromptsHaveTheirExactLength(t *testing.T) {
	lexicon, err := LearnLexicon(tokenize)
	if err != nil {
		t.Fatal(err)
	}
	corpora := []*Corpus{lexicon.RandomIDs(), lexicon.RandomWords(), lexicon.Prose()}
	for _, corpus := range corpora {
		corpus.Grow(500)
	}
	rapid.Check(t, func(t *rapid.T) {
		span := func(least int) Span {
			return Span{rapid.Uint64().Draw(t, "marker"), rapid.Uint64().Draw(t, "place"), rapid.IntRange(least, 500).Draw(t, "tokens")}
		}
		prefix, rest := span(0), span(1)
		for i, corpus := range corpora {
			var prompt any
			if err := json.Unmarshal(bytes.Join(corpus.Prompt(prefix, rest), nil), &prompt); err != nil {
				t.Fatal(err)
			}
			list, _ := prompt.([]any)
			got := len(list)
			if text, ok := prompt.(string); ok {
				ids, _ := tokenize(text)
				got = len(ids) - 1 // the lead
			}
			if got != prefix.Tokens+rest.Tokens {
				t.Fatalf("corpus %d gave %d tokens", i, got)
			}
		}
	})
}

func TestALongPromptIsNotCopied(t *testing.T) {
	corpus := GuessLexicon().RandomIDs()
	corpus.Grow(251 << 10)
	parts := corpus.Prompt(Span{Tokens: 251 << 10})
	if tokens := bytes.Count(bytes.Join(parts, nil), []byte(",")) + 1; tokens != 251<<10 || &parts[2][0] != &corpus.encoded[0] {
		t.Errorf("got %d tokens, or a copy", tokens)
	}
}

func TestATokenizerThatIgnoresWordsIsNotTrusted(t *testing.T) {
	_, err := LearnLexicon(func(text string) (ids []int, _ error) {
		for _, letter := range text {
			ids = append(ids, int(letter))
		}
		return ids, nil
	})
	if err == nil {
		t.Error("learnt a lexicon from one token a letter")
	}
}
