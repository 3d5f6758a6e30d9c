package sim

import "strings"

// A filler is what the server says under load, over and over, at no cost.
type filler struct {
	words []string // one token each, so that the text tokenizes to its length
	ids   []int
}

func newFiller(t tokenizer, broken Break) *filler {
	words := []string{" the", " old", " fox", " ran", " to", " its", " den"}
	if broken == Bang {
		words = []string{"!"}
	}
	return &filler{words: words, ids: t.encode(strings.Join(words, ""))}
}

// text returns the tokens of any answer from position from up to to.
func (f *filler) text(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		text.WriteString(f.words[i%len(f.words)])
	}
	return text.String()
}
