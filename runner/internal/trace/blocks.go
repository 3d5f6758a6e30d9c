package trace

import "slices"

// blockLists holds the block ids of a log's rows. An agent's row repeats nearly all
// of an earlier one's, so each beginning is kept once, as a tree of one token a block.
type blockLists struct {
	stems []stem
	tree  *prefixTree
	ids   []uint64 // of the latest list
}

// A blockList is a row's place in blockLists. The zero one is empty.
type blockList struct{ stem, count int32 }

func (l *blockLists) add(cell string) blockList {
	l.ids = appendIDs(l.ids[:0], cell)
	if len(l.ids) == 0 {
		return blockList{}
	}
	if l.tree == nil {
		l.tree = newPrefixTree(&l.stems, 1)
	}
	return blockList{stem: int32(l.tree.add(l.ids, len(l.ids))), count: int32(len(l.ids))}
}

// get returns ids that hold until the next call.
func (l *blockLists) get(list blockList) []uint64 {
	if list.count == 0 {
		return nil
	}
	l.ids = slices.Grow(l.ids[:0], int(list.count))[:list.count]
	for piece := range pieces(l.stems, &Request{Input: int(list.count), stem: int(list.stem)}) {
		copy(l.ids[piece.From:piece.To], l.tree.blocks[piece.Stem])
	}
	return l.ids
}

var partsIDs = [256]bool{
	',': true, ' ': true, '[': true, ']': true, '"': true, '\'': true, ';': true, '|': true, '\t': true, '\r': true, '\n': true,
}

// appendIDs reads a list such as [1, 2, 3] or "a1 b2". An id may be any word, so it is hashed.
func appendIDs(ids []uint64, list string) []uint64 {
	const offsetFNV, primeFNV = 14695981039346656037, 1099511628211
	for i := 0; i < len(list); i++ {
		if partsIDs[list[i]] {
			continue
		}
		id := uint64(offsetFNV)
		for ; i < len(list) && !partsIDs[list[i]]; i++ {
			id = (id ^ uint64(list[i])) * primeFNV
		}
		ids = append(ids, id)
	}
	return ids
}
