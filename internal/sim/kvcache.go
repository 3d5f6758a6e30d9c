package sim

import (
	"container/list"
	"hash/maphash"
	"slices"
)

const blockSize = 16

var blockSeed = maphash.MakeSeed()

// blockHashes names each full block of a prompt by all that leads up to its end.
func blockHashes(prompt []int, salt string) []uint64 {
	return chain(maphash.String(blockSeed, salt), prompt)
}

func chain(parent uint64, tokens []int) []uint64 {
	hashes := make([]uint64, len(tokens)/blockSize)
	var link struct {
		parent uint64
		tokens [blockSize]int
	}
	link.parent = parent
	for i := range hashes {
		copy(link.tokens[:], tokens[i*blockSize:])
		hashes[i] = maphash.Comparable(blockSeed, link)
		link.parent = hashes[i]
	}
	return hashes
}

// A tail is the end of a prompt that fills no block, and that its answer continues.
type tail struct {
	parent uint64
	tokens []int
	answer []int // repeated, if the answer is longer
}

func tailOf(prompt []int, hashes []uint64, salt string, answer []int) *tail {
	t := &tail{parent: maphash.String(blockSeed, salt), tokens: slices.Clone(prompt[len(hashes)*blockSize:]), answer: answer}
	if len(hashes) > 0 {
		t.parent = hashes[len(hashes)-1]
	}
	return t
}

// hashesWith names the blocks that an answer of so many tokens has filled. As in
// vLLM, its last token has no place in the cache, since no step has read it.
func (t *tail) hashesWith(answer int) []uint64 {
	tokens := t.tokens
	for i := range answer - 1 {
		tokens = append(tokens, t.answer[i%len(t.answer)])
	}
	return chain(t.parent, tokens)
}

func blocksFor(tokens int) int { return (tokens + blockSize - 1) / blockSize }

// A kvCache accounts for one engine's blocks. A prompt's full blocks are shared
// between requests. They and an answer's stay cached until room is needed.
type kvCache struct {
	capacity int
	used     int // blocks that running requests hold, a shared one counted once
	blocks   map[uint64]*block
	idle     list.List // of cached blocks that no request holds, next to go first
}

type block struct {
	hash    uint64
	holders int
	idle    *list.Element
}

// A lease is what one request holds.
type lease struct {
	shared  []*block
	private int
	hits    int // how many of shared were cached already
}

// acquire takes total blocks, the first of which have the given hashes. It
// returns false, and changes nothing, if they do not fit.
func (c *kvCache) acquire(hashes []uint64, total int) (lease, bool) {
	needed := total
	for _, hash := range hashes {
		if b := c.blocks[hash]; b == nil || b.holders == 0 {
			break
		}
		needed--
	}
	if c.used+needed > c.capacity {
		return lease{}, false
	}
	c.used += needed
	l := lease{shared: make([]*block, len(hashes)), private: total - len(hashes)}
	for i, hash := range hashes {
		if c.blocks[hash] != nil {
			l.hits++
		}
		l.shared[i] = c.hold(hash)
	}
	for c.used+c.idle.Len() > c.capacity {
		delete(c.blocks, c.idle.Remove(c.idle.Front()).(*block).hash)
	}
	return l, true
}

func (c *kvCache) hold(hash uint64) *block {
	b := c.blocks[hash]
	if b == nil {
		b = &block{hash: hash}
		c.blocks[hash] = b
	}
	if b.idle != nil {
		c.idle.Remove(b.idle)
		b.idle = nil
	}
	b.holders++
	return b
}

// publish turns a lease's private blocks into shared ones of these hashes.
func (c *kvCache) publish(l *lease, hashes []uint64) {
	for _, hash := range hashes[:min(len(hashes), l.private)] {
		b := c.hold(hash)
		if b.holders > 1 { // another request holds the same block, which counts once
			c.used--
		}
		l.shared = append(l.shared, b)
		l.private--
	}
}

// release frees a prompt from its end, so that it is evicted from its end and
// what stays cached is always a prefix.
func (c *kvCache) release(l lease) {
	c.used -= l.private
	for _, b := range slices.Backward(l.shared) {
		if b.holders--; b.holders == 0 {
			b.idle = c.idle.PushBack(b)
			c.used--
		}
	}
}
