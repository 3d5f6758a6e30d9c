package sim

import (
	"slices"
	"strings"
)

const (
	firstSpecial = 256
	firstPiece   = firstSpecial + 3

	beginOfText = "<|begin|>"
	beginOfTurn = "<|im_start|>"
	endOfTurn   = "<|im_end|>"
)

var specials = []string{beginOfText, beginOfTurn, endOfTurn}

// A tokenizer's vocabulary is the 256 bytes, three special tokens, and every
// short run of lower-case letters, with and without a space before it. So most
// words take several tokens, and a client has to ask to learn a length.
type tokenizer struct {
	maxLetters int
	letterRuns int // how many runs of up to maxLetters there are
	reserved   int // ids before the first byte, which stand for no text
}

var (
	usualTokenizer = tokenizer{maxLetters: 3, letterRuns: 26 + 26*26 + 26*26*26}
	otherTokenizer = tokenizer{maxLetters: 4, letterRuns: 26 + 26*26 + 26*26*26 + 26*26*26*26, reserved: 100}
)

func (t tokenizer) size() int { return t.reserved + firstPiece + 2*t.letterRuns }

func (t tokenizer) encode(text string) []int {
	ids := make([]int, 0, len(text)/t.maxLetters)
	for text != "" {
		id, size := t.nextToken(text)
		ids, text = append(ids, t.reserved+id), text[size:]
	}
	return ids
}

// id returns the first token of text.
func (t tokenizer) id(text string) int {
	id, _ := t.nextToken(text)
	return t.reserved + id
}

func (t tokenizer) nextToken(text string) (id, size int) {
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
	for size = space; size < min(len(text), space+t.maxLetters) && 'a' <= text[size] && text[size] <= 'z'; size++ {
		run = run*26 + int(text[size]-'a') + 1
	}
	if run == 0 {
		return int(text[0]), 1
	}
	return firstPiece + space*t.letterRuns + run - 1, size
}

// decode undoes encode. The ids must be in the vocabulary.
func (t tokenizer) decode(ids ...int) string {
	var text []byte
	for _, id := range ids {
		switch id -= t.reserved; {
		case id < 0:
		case id < firstSpecial:
			text = append(text, byte(id))
		case id < firstPiece:
			text = append(text, specials[id-firstSpecial]...)
		default:
			text = t.appendPiece(text, id-firstPiece)
		}
	}
	return string(text)
}

func (t tokenizer) appendPiece(text []byte, piece int) []byte {
	if piece >= t.letterRuns {
		text = append(text, ' ')
	}
	start := len(text)
	for run := piece%t.letterRuns + 1; run > 0; run = (run - 1) / 26 {
		text = append(text, "abcdefghijklmnopqrstuvwxyz"[(run-1)%26])
	}
	slices.Reverse(text[start:])
	return text
}

func (t tokenizer) checkVocabulary(ids []int) *apiError {
	for _, id := range ids {
		if id < 0 || id >= t.size() {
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
