package load

import "perfdb/schema"

// Reuse is how much of a prompt's beginning the server has seen before.
type Reuse struct {
	Tokens int
	// Unsure is the part of Tokens that a sound cache may miss, as it does a reply
	// whose text makes other tokens than the model wrote.
	Unsure int
}

// An Ending is why a conversation stopped before its last turn.
type Ending int

// The endings that a point counts.
const (
	EndedByFailure Ending = iota
	EndedByContext
)

// EndConversation counts a conversation that stopped early.
func (t *Tally) EndConversation(why Ending) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if why == EndedByFailure {
		t.ConversationsFailed++
	} else {
		t.ConversationsFull++
	}
}

// placeRow gives a row its conversation, and what an unlimited cache would have held.
func (t *Tally) placeRow(row *schema.Request, request *Request) {
	if request.Turn > 0 {
		row.Conversation = new(request.Conversation)
		row.Turn = new(request.Turn)
	}
	if request.Reuse != nil && row.InputTokens != nil {
		row.IdealCachedTokens = new(t.cacheable(request.Reuse.Tokens, *row.InputTokens))
	}
}

// cacheable is how many of a prompt's seen tokens a cache can hold. One of blocks
// holds only whole ones, and leaves a token to compute.
func (t *Tally) cacheable(seen, prompt int) int {
	if t.CacheBlock == 0 {
		return max(min(seen, prompt), 0)
	}
	return max(min(seen, prompt-1), 0) / t.CacheBlock * t.CacheBlock
}

func (t *Tally) addReuse(row *schema.Request, reuse *Reuse) {
	if row.IdealCachedTokens != nil && row.Status == schema.StatusOK {
		t.SurelyCached += t.cacheable(reuse.Tokens-reuse.Unsure, *row.InputTokens)
	}
}
