package prompt

import (
	"cmp"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"

	"perfdb/datasets"
)

// lead opens every text. A chat template may trim the first word's space, which
// would change its tokens; this one has none to lose.
const lead = "A"

// A Corpus is a long run of tokens, already encoded as JSON. A prompt is a marker
// and then a slice of it, so making one takes no longer at 251K tokens than at
// 16. It is safe for concurrent use, apart from Grow.
type Corpus struct {
	asIDs   bool
	singles [][]byte // pieces of one token, for markers and padding
	pieces  iter.Seq2[[]byte, int]

	encoded []byte
	offsets []int32 // where each piece starts in encoded, and the last one ends
	totals  []int32 // the tokens before each of those offsets
}

// RandomIDs is a corpus of token ids in no order.
func (l *Lexicon) RandomIDs() *Corpus {
	c := &Corpus{asIDs: true}
	for _, id := range l.ids {
		c.singles = append(c.singles, []byte(","+strconv.Itoa(id)))
	}
	c.pieces = c.shuffledSingles
	return c
}

// RandomWords is a corpus of one-token words in no order.
func (l *Lexicon) RandomWords() *Corpus {
	c := &Corpus{}
	for _, word := range l.single {
		c.singles = append(c.singles, []byte(" "+word))
	}
	c.pieces = c.shuffledSingles
	return c
}

// Prose is a corpus of English sentences.
func (l *Lexicon) Prose() *Corpus {
	c := l.RandomWords()
	c.pieces = func(yield func([]byte, int) bool) {
		var piece []byte
		for word := range datasets.Prose() {
			if piece = piece[:0]; !isMark(word) {
				piece = append(piece, ' ')
			}
			if piece = append(piece, word...); !yield(piece, cmp.Or(l.tokens[word], 1)) {
				return
			}
		}
	}
	return c
}

func (c *Corpus) shuffledSingles(yield func([]byte, int) bool) {
	random := rand.New(rand.NewPCG(1, 2))
	for more := true; more; {
		more = yield(c.singles[random.IntN(len(c.singles))], 1)
	}
}

// A slice begins at one of the first so many pieces.
const starts = 1 << 15

// Grow makes room for prompts of up to longest tokens.
func (c *Corpus) Grow(longest int) {
	enough := func() bool {
		return len(c.totals) > starts && int(c.totals[len(c.totals)-1]-c.totals[starts]) >= longest
	}
	if enough() {
		return
	}
	const usualPieceBytes = 6
	pieces := starts + longest + 1
	c.encoded = make([]byte, 0, usualPieceBytes*pieces)
	c.offsets = make([]int32, 1, pieces)
	c.totals = make([]int32, 1, pieces)
	for piece, tokens := range c.pieces {
		c.encoded = append(c.encoded, piece...)
		c.offsets = append(c.offsets, int32(len(c.encoded)))
		c.totals = append(c.totals, c.totals[len(c.totals)-1]+int32(tokens))
		if enough() {
			return
		}
	}
}

// A Span is a stretch of a prompt. Spans with different markers differ within
// their first tokens, and with consecutive ones in the very first.
type Span struct {
	Marker uint64
	Place  uint64 // picks the slice of the corpus
	Tokens int
}

// Prompt returns the parts of a JSON string or list of ids. A string has one
// fixed word besides the spans' tokens. The spans must not all be empty.
func (c *Corpus) Prompt(spans ...Span) [][]byte {
	parts := make([][]byte, 1, 2+2*len(spans))
	for _, span := range spans {
		if span.Tokens > 0 {
			parts = c.appendSpan(parts, span)
		}
	}
	if c.asIDs {
		parts[0], parts[1] = []byte("["), parts[1][len(","):]
		return append(parts, []byte("]"))
	}
	parts[0] = []byte(`"` + lead)
	return append(parts, []byte(`"`))
}

// Text returns the parts of a span of words as a string of Prompt's has them, the fixed word first.
func (c *Corpus) Text(span Span) [][]byte {
	return c.appendSpan([][]byte{[]byte(lead)}, span)
}

func (c *Corpus) appendSpan(parts [][]byte, span Span) [][]byte {
	marker, used := c.marker(span.Marker, span.Tokens)
	from := int(span.Place % starts)
	want := c.totals[from] + int32(span.Tokens-used)
	to, exact := slices.BinarySearch(c.totals, want)
	if !exact {
		to--
	}
	parts = append(parts, marker, c.encoded[c.offsets[from]:c.offsets[to]])
	for range want - c.totals[to] { // the next word had too many tokens
		parts = append(parts, c.singles[0])
	}
	return parts
}

// markerValues is how many markers there are: too many for two runs to meet.
const markerValues = 1 << 48

// marker spells a number in one-token digits, the lowest first.
func (c *Corpus) marker(number uint64, limit int) (encoded []byte, tokens int) {
	const usualBytes = 48
	encoded = make([]byte, 0, usualBytes)
	base := uint64(len(c.singles))
	for spelt := uint64(1); spelt < markerValues && tokens < limit; spelt *= base {
		encoded = append(encoded, c.singles[number%base]...)
		number /= base
		tokens++
	}
	return encoded, tokens
}

// Heading returns a marker as a line of words, escaped for a JSON string, to put
// ahead of the user's own text. It takes at most HeadingTokens tokens.
func (c *Corpus) Heading(marker uint64) []byte {
	words, _ := c.marker(marker, HeadingTokens)
	return append(words[len(" "):], `\n`...)
}

// HeadingTokens bounds the length of a Heading.
const HeadingTokens = 16
