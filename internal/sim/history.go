package sim

import (
	"bytes"
	"strings"
)

// A history is what the language model keeps of the tokens that it has read.
type history struct {
	hash      dice // of the model's name and every token
	length    int
	last      string // the last token's text
	userTurns int

	turn      []byte // the text of this turn, from its role on
	inBody    bool   // the line with the role has ended
	untilStop int    // tokens until an assistant's turn ends; negative if none is due
}

func newHistory(seed dice) *history { return &history{hash: seed, untilStop: -1} }

func (h *history) read(token int, text string) {
	h.length++
	if text == beginOfText { // a text scores the same with and without it
		return
	}
	h.hash, h.last = h.hash.with(token), text
	switch {
	case text == beginOfTurn:
		h.untilStop = replyLength(string(h.turn), h.hash)
		h.turn, h.inBody = h.turn[:0], false
		return
	case h.inBody:
		h.untilStop--
	case text == "\n":
		h.inBody = true
		if bytes.Equal(h.turn, []byte("user")) {
			h.userTurns++
		}
		if !bytes.Equal(h.turn, []byte("assistant")) {
			h.untilStop = -1
		}
	}
	h.turn = append(h.turn, text...)
}

func (h *history) stopIsDue() bool { return h.inBody && h.untilStop == 0 }

// replyLength is the number of tokens in the reply to a question.
func replyLength(question string, d dice) int {
	if strings.Contains(strings.ToLower(question), "one word") {
		return 1 + d.below(3)
	}
	return 4 + len(question)/4 + d.below(48)
}
