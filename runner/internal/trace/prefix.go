package trace

import (
	"fmt"
	"iter"
	"slices"
)

// A stem is text that begins where a prompt first parts from all before it.
// A prompt is a piece of each stem on the way from a root to its own. A request
// adds at most one, so a trace takes no more memory for having long prompts.
type stem struct {
	parent int // or noStem
	from   int // the position in the prompt of its first token
}

const noStem = -1

// A prefixTree turns lists of block ids into stems, which it appends to a trace's.
type prefixTree struct {
	stems       *[]stem
	blockTokens int
	blocks      map[int][]uint64 // the ids along each stem
	forks       map[fork]int     // the stem that begins there
}

// A fork is a block that follows so many of a stem's prompt.
type fork struct {
	stem, depth int
	id          uint64
}

func newPrefixTree(stems *[]stem, blockTokens int) *prefixTree {
	return &prefixTree{stems: stems, blockTokens: blockTokens, blocks: map[int][]uint64{}, forks: map[fork]int{}}
}

// add returns the last stem of a prompt. Tokens past its blocks are its own.
func (t *prefixTree) add(ids []uint64, tokens int) int {
	current := noStem
	var ahead []uint64
	for depth, id := range ids {
		if len(ahead) == 0 || ahead[0] != id {
			at := fork{current, depth, id}
			next, known := t.forks[at]
			if !known {
				next = t.sprout(current, depth)
				t.forks[at] = next
				t.blocks[next] = slices.Clone(ids[depth:])
				return next
			}
			current = next
			ahead = t.blocks[next]
		}
		ahead = ahead[1:]
	}
	if tokens > len(ids)*t.blockTokens {
		return t.sprout(current, len(ids))
	}
	return current
}

func (t *prefixTree) sprout(parent, depth int) int {
	*t.stems = append(*t.stems, stem{parent: parent, from: depth * t.blockTokens})
	return len(*t.stems) - 1
}

// A Piece is the tokens of a prompt from one position up to another. Pieces of one
// stem begin at the same position, and the shorter is the beginning of the longer.
type Piece struct {
	Stem     int // below Replay.Stems
	From, To int
}

// pieces yields those of a request's prompt, the last first.
func pieces(stems []stem, r *Request) iter.Seq[Piece] {
	return func(yield func(Piece) bool) {
		end := r.Input
		for at := r.stem; at != noStem; at = stems[at].parent {
			from := stems[at].from
			if from < end && !yield(Piece{Stem: at, From: from, To: end}) {
				return
			}
			end = min(end, from)
		}
	}
}

// A blockCount is how many ids a prompt has, and how many tokens.
type blockCount struct{ blocks, tokens int }

// overshoots lets the last block be short, and a prompt go on past its blocks.
func (c blockCount) overshoots(blockTokens int) bool {
	return c.tokens > 0 && (c.blocks-1)*blockTokens >= c.tokens
}

func (c blockCount) check(blockTokens int) error {
	if c.overshoots(blockTokens) {
		return fmt.Errorf("%d blocks of %d tokens are more than its prompt of %d", c.blocks, blockTokens, c.tokens)
	}
	return nil
}

const largestBlock = 1 << 14

// findBlockTokens returns the power of two with which the ids of every prompt
// cover it to within a block. If several do, or none, it returns the usual size.
func findBlockTokens(counts []blockCount, usual int) int {
	var fitting []int
	for size := 1; size <= largestBlock; size *= 2 {
		misfits := func(c blockCount) bool { return c.overshoots(size) || c.tokens >= (c.blocks+1)*size }
		if !slices.ContainsFunc(counts, misfits) {
			fitting = append(fitting, size)
		}
	}
	// Ids may cover only the beginnings of prompts, so a larger size that fits proves nothing against the usual one.
	if len(fitting) == 1 && (usual == 0 || fitting[0] < usual) {
		return fitting[0]
	}
	return usual
}
