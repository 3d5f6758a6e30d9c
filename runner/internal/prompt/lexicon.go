// Package prompt makes prompts of an exact length without a tokenizer of its
// own, and reads those of the user's files.
package prompt

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"perfdb/datasets"
)

// A Lexicon knows the tokens of the words that prompts are made from.
// Tokenizers split at spaces first, so a text's tokens are those of its words.
type Lexicon struct {
	tokens map[string]int // by word; a word that is absent counts as one
	single []string       // words of one token
	ids    []int          // ordinary tokens
}

// Vocabularies keep special tokens below this range (Mistral reserves the first
// thousand) or far above it.
const firstGuessedID, lastGuessedID = 1000, 1999

// GuessLexicon is for a server that will not tokenize.
func GuessLexicon() *Lexicon {
	// The shortest words are the surest to be one token.
	lexicon := &Lexicon{single: slices.DeleteFunc(datasets.CommonWords(), func(word string) bool { return len(word) > 3 })}
	for id := firstGuessedID; id <= lastGuessedID; id++ {
		lexicon.ids = append(lexicon.ids, id)
	}
	return lexicon
}

// separator stands between the words, so that one reply gives the tokens of each.
const separator = "and"

// With fewer, the markers that make prompts unique would grow long.
const fewestSingles = 16

// LearnLexicon asks the server's tokenizer about every word, in one call.
func LearnLexicon(tokenize func(text string) ([]int, error)) (*Lexicon, error) {
	words := slices.Concat(datasets.CommonWords(), datasets.ProseWords())
	slices.Sort(words)
	words = slices.DeleteFunc(slices.Compact(words), func(word string) bool { return word == separator || isMark(word) })
	between := " " + separator + " "
	ids, err := tokenize(lead + between + strings.Join(words, between) + " " + separator)
	if err != nil {
		return nil, err
	}

	lexicon, seen := &Lexicon{tokens: map[string]int{}}, map[int]bool{}
	groups := splitAt(ids, mostFrequent(ids))
	if len(groups) != len(words) {
		return nil, errors.New("its tokens do not follow the words")
	}
	for i, word := range words {
		lexicon.tokens[word] = len(groups[i])
		if len(groups[i]) == 1 && !seen[groups[i][0]] {
			lexicon.single = append(lexicon.single, word)
		}
		for _, id := range groups[i] {
			seen[id] = true
		}
	}
	if len(lexicon.single) < fewestSingles {
		return nil, errors.New("it has too few words of one token")
	}
	lexicon.ids = slices.Sorted(maps.Keys(seen))
	return lexicon, nil
}

func mostFrequent(ids []int) (most int) {
	counts := map[int]int{}
	for _, id := range ids {
		if counts[id]++; counts[id] > counts[most] {
			most = id
		}
	}
	return most
}

// splitAt returns what lies between separators. That leaves out any special
// tokens at either end.
func splitAt(ids []int, separator int) (groups [][]int) {
	start := -1
	for i, id := range ids {
		if id == separator && i != start {
			if start >= 0 {
				groups = append(groups, ids[start:i])
			}
			start = i + 1
		}
	}
	return groups
}

// isMark reports whether a word is punctuation, which follows without a space.
func isMark(word string) bool {
	return word == "." || word == "," || word == "?"
}
