package prompt

import "math/bits"

// SharedBeginnings tells found, for each of so many texts, the bytes of the longest beginning
// that an earlier one has too. It holds no text, and asks for two at each step: text may return
// the same memory whenever it is given the same side, which is 0 or 1.
func SharedBeginnings(count int, text func(number, side int) []byte, found func(number, shared int)) {
	tree := bitTree{forks: make([]fork, 0, count), root: leaf(0)}
	for number := 1; number < count; number++ {
		own := text(number, 0)
		nearest := text(tree.nearest(own), 1)
		shared := sharedBytes(own, nearest)
		found(number, shared)
		if differing := symbol(own, shared) ^ symbol(nearest, shared); differing != 0 {
			tree.add(number, own, fork{at: int32(shared), bit: 1 << (bits.Len16(differing) - 1)})
		}
	}
}

// A bitTree is a crit-bit tree: it has a fork at each bit where its texts first differ,
// so it leads a new text to the one that begins most like it.
type bitTree struct {
	forks []fork
	root  link
}

// A link is a fork's place or, if negative, a leaf.
type link int32

func leaf(number int) link { return link(^number) }

type fork struct {
	at    int32  // a byte
	bit   uint16 // of its symbol
	below [2]link
}

// symbol is a text's byte, with a further bit that tells it from the text's end.
func symbol(text []byte, at int) uint16 {
	if at >= len(text) {
		return 0
	}
	return 0x100 | uint16(text[at])
}

func (f *fork) side(text []byte) int {
	if symbol(text, int(f.at))&f.bit == 0 {
		return 0
	}
	return 1
}

func (f *fork) precedes(other fork) bool {
	return f.at < other.at || f.at == other.at && f.bit > other.bit
}

func (t *bitTree) nearest(text []byte) (number int) {
	next := t.root
	for next >= 0 {
		f := &t.forks[next]
		next = f.below[f.side(text)]
	}
	return int(^next)
}

// add takes the fork at which a text leaves its nearest.
func (t *bitTree) add(number int, text []byte, parting fork) {
	next := &t.root
	for *next >= 0 && t.forks[*next].precedes(parting) {
		f := &t.forks[*next]
		next = &f.below[f.side(text)]
	}
	side := parting.side(text)
	parting.below[side] = leaf(number)
	parting.below[1-side] = *next
	*next = link(len(t.forks))
	t.forks = append(t.forks, parting)
}

func sharedBytes(a, b []byte) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
