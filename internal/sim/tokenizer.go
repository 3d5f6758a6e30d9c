package sim

import (
	"slices"
	"strings"
)

// The vocabulary is the 256 bytes, three special tokens, and every run of one
// to three lower-case letters, with and without a space before it. So most
// words take several tokens, and a client has to ask to learn a length.
const (
	firstSpecial = 256
	firstPiece   = firstSpecial + 3
	maxLetters   = 3
	letterRuns   = 26 + 26*26 + 26*26*26
	vocabSize    = firstPiece + 2*letterRuns

	beginOfText = "<|begin|>"
	beginOfTurn = "<|im_start|>"
	endOfTurn   = "<|im_end|>"
)

var specials = []string{beginOfText, beginOfTurn, endOfTurn}

// answerWords are one token each, so an answer's text tokenizes to its length.
var answerWords = []string{" the", " old", " fox", " ran", " to", " its", " den"}

var answerIDs = tokenize(strings.Join(answerWords, ""))

// answerText returns the tokens of any answer from position from up to to.
func answerText(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		text.WriteString(answerWords[i%len(answerWords)])
	}
	return text.String()
}

func tokenize(text string) []int {
	ids := make([]int, 0, len(text)/maxLetters)
	for text != "" {
		id, size := nextToken(text)
		ids, text = append(ids, id), text[size:]
	}
	return ids
}

func nextToken(text string) (id, size int) {
	if text[0] == '<' {
		if i := slices.IndexFunc(specials, func(s string) bool { return strings.HasPrefix(text, s) }); i >= 0 {
			return firstSpecial + i, len(specials[i])
		}
	}
	space := 0
	if text[0] == ' ' {
		space = 1
	}
	run := 0 // the letters as a number in bijective base 26
	for size = space; size < min(len(text), space+maxLetters) && 'a' <= text[size] && text[size] <= 'z'; size++ {
		run = run*26 + int(text[size]-'a') + 1
	}
	if run == 0 {
		return int(text[0]), 1
	}
	return firstPiece + space*letterRuns + run - 1, size
}

// detokenize undoes tokenize. The ids must be in the vocabulary.
func detokenize(ids []int) string {
	var text []byte
	for _, id := range ids {
		switch {
		case id < firstSpecial:
			text = append(text, byte(id)) //nolint:gosec // the case bounds it
		case id < firstPiece:
			text = append(text, specials[id-firstSpecial]...)
		default:
			text = appendPiece(text, id-firstPiece)
		}
	}
	return string(text)
}

func appendPiece(text []byte, piece int) []byte {
	if piece >= letterRuns {
		text = append(text, ' ')
	}
	start := len(text)
	for run := piece%letterRuns + 1; run > 0; run = (run - 1) / 26 {
		text = append(text, "abcdefghijklmnopqrstuvwxyz"[(run-1)%26])
	}
	slices.Reverse(text[start:])
	return text
}

func checkVocabulary(ids []int) *apiError {
	for _, id := range ids {
		if id < 0 || id >= vocabSize {
			return badRequest("Token id %d is out of vocabulary", id)
		}
	}
	return nil
}

// chatTemplate lays out a conversation as ChatML, ready for the answer.
func chatTemplate(messages []message) string {
	var text strings.Builder
	for _, m := range messages {
		text.WriteString(beginOfTurn + m.Role + "\n" + string(m.Content) + endOfTurn + "\n")
	}
	return text.String() + beginOfTurn + "assistant\n"
}
