package trace

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"time"
)

// A Cut says which part of a trace is replayed. The zero Cut is all of it.
type Cut struct {
	MaxGap        time.Duration // longer gaps between arrivals, or pauses of an agent, are cut to this
	Requests      int           // only the first so many
	Duration      time.Duration // only those of the first so long, once gaps are cut
	Conversations int           // only the requests of the first so many
	// InTurn is for agents whose conversations do not all begin at once. The first
	// requests are then those of the first conversations.
	InTurn bool
}

// A Replay is the requests that a point sends.
type Replay struct {
	Requests []Request // in the order of their times, or of their conversations with Cut.InTurn
	Empty    int       // rows left out for having no prompt or no reply, as failed requests do
	TooLong  int       // rows left out for being past the context limit

	stems []stem
}

// Replay returns a part of the trace, without the rows that exceed a context limit, if there is one.
func (t *Trace) Replay(cut Cut, contextLimit int) *Replay {
	cut.InTurn = cut.InTurn && t.HasAgents()
	all := t.timed(cut.MaxGap)
	order := indexes(len(all))
	if cut.Conversations > 0 {
		first := firstConversations(all, cut.Conversations)
		order = slices.DeleteFunc(order, func(i int) bool { return !first[all[i].Conversation] })
	}
	if t.HasAgents() && !cut.InTurn {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(all[a].At, all[b].At) })
	}
	r := &Replay{Requests: make([]Request, 0, min(len(order), cmp.Or(cut.Requests, len(order)))), stems: t.stems}
	places := make([]int, len(all)) // in r.Requests, or skipped
	for _, i := range order {
		request := all[i]
		isFull := cut.Requests > 0 && len(r.Requests)+r.TooLong == cut.Requests
		if isFull || cut.Duration > 0 && !cut.InTurn && request.At >= cut.Duration {
			break
		}
		request.After = renumber(request.After, all, places)
		places[i] = skipped
		switch {
		case request.Input == 0 || request.Output == 0:
			r.Empty++
		case contextLimit > 0 && request.Input+request.Output > contextLimit:
			r.TooLong++
		default:
			places[i] = len(r.Requests)
			r.Requests = append(r.Requests, request)
		}
		all[i].After = request.After
	}
	if !t.HasAgents() {
		r.beginAtOnce()
	}
	r.numberTurns()
	r.findCached()
	return r
}

const skipped = -2

func firstConversations(requests []Request, count int) map[int]bool {
	first := map[int]bool{}
	for _, request := range requests {
		if request.Conversation > 0 && len(first) < count {
			first[request.Conversation] = true
		}
	}
	return first
}

// timed returns a copy of the requests with their gaps cut. An agent's get the times that follow from their waits.
func (t *Trace) timed(maxGap time.Duration) []Request {
	maxGap = cmp.Or(maxGap, maxSpan)
	all := slices.Clone(t.requests)
	for i := range all {
		request := &all[i]
		if !t.HasAgents() && i > 0 {
			request.At = all[i-1].At + min(t.requests[i].At-t.requests[i-1].At, maxGap)
		}
		request.After = slices.Clone(request.After)
		for j := range request.After {
			wait := &request.After[j]
			wait.Pause = min(wait.Pause, maxGap)
			due := wait.Pause
			if wait.Request != Start {
				due += all[wait.Request].At + all[wait.Request].took
			}
			request.At = max(request.At, due)
		}
	}
	return all
}

// renumber gives waits the places of their requests in the replay. One for a
// skipped request becomes that request's own, which are renumbered already.
func renumber(waits []Wait, all []Request, places []int) (kept []Wait) {
	keep := func(wait Wait) {
		same := slices.IndexFunc(kept, func(other Wait) bool { return other.Request == wait.Request })
		if same < 0 {
			kept = append(kept, wait)
		} else {
			kept[same].Pause = max(kept[same].Pause, wait.Pause)
		}
	}
	for _, wait := range waits {
		switch {
		case wait.Request == Start:
			keep(wait)
		case places[wait.Request] != skipped:
			keep(Wait{Request: places[wait.Request], Pause: wait.Pause})
		default:
			for _, inherited := range all[wait.Request].After {
				keep(Wait{Request: inherited.Request, Pause: inherited.Pause + wait.Pause})
			}
		}
	}
	return kept
}

// beginAtOnce spares the wait for first rows that were left out.
func (r *Replay) beginAtOnce() {
	for i := range slices.Backward(r.Requests) {
		r.Requests[i].At -= r.Requests[0].At
	}
}

// numberTurns also numbers the conversations, as they come up.
func (r *Replay) numberTurns() {
	numbers := map[int]int{}
	turns := map[int]int{}
	for i := range r.Requests {
		request := &r.Requests[i]
		if id := request.Conversation; id > 0 {
			numbers[id] = cmp.Or(numbers[id], len(numbers)+1)
			turns[id]++
			request.Conversation = numbers[id]
			request.Turn = turns[id]
		}
	}
}

// findCached works out what a cache without a limit would hold of each prompt.
func (r *Replay) findCached() {
	sent := make([]int, len(r.stems)) // the furthest position along each
	for i := range r.Requests {
		request := &r.Requests[i]
		for piece := range pieces(r.stems, request) {
			earlier := sent[piece.Stem]
			sent[piece.Stem] = max(earlier, piece.To)
			if earlier > 0 { // and so was all before it
				request.Cached = min(earlier, piece.To)
				break
			}
		}
	}
}

// LoggedHits is the prompt tokens that the recorded server had cached, as far as the log says.
func (r *Replay) LoggedHits() (tokens int) {
	for i := range r.Requests {
		tokens += r.Requests[i].logged
	}
	return tokens
}

// Stems is how many different texts the prompts are made from.
func (r *Replay) Stems() int { return len(r.stems) }

// Prompt returns the pieces of a request's prompt, in order.
func (r *Replay) Prompt(index int) []Piece {
	count := 0
	for range pieces(r.stems, &r.Requests[index]) {
		count++
	}
	all := make([]Piece, count)
	for piece := range pieces(r.stems, &r.Requests[index]) {
		count--
		all[count] = piece
	}
	return all
}

// Hash covers all that a server could tell apart, and nothing of how the file was named or saved.
func (r *Replay) Hash() string {
	hash := sha256.New()
	firstUser := make([]int, len(r.stems)) // from 1
	var record []byte
	for i := range r.Requests {
		request := &r.Requests[i]
		sharesWith := 0
		for piece := range pieces(r.stems, request) {
			sharesWith = firstUser[piece.Stem]
			if sharesWith > 0 {
				break
			}
			firstUser[piece.Stem] = i + 1
		}
		record = record[:0]
		for _, value := range []int{
			int(request.At.Microseconds()), request.Input, request.Output, request.Conversation,
			request.Cached, sharesWith, len(request.After),
		} {
			record = binary.AppendVarint(record, int64(value))
		}
		for _, wait := range request.After {
			record = binary.AppendVarint(record, int64(wait.Request))
			record = binary.AppendVarint(record, wait.Pause.Microseconds())
		}
		hash.Write(record)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}
