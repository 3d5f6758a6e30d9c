package running

import (
	"cmp"
	"time"

	"perfdb/runner"
)

// unknownTurns is assumed of a file's conversations.
const unknownTurns = 4

// planConversations completes a point of conversations. It takes their history to be cached.
func (p *PlannedPoint) planConversations(point runner.Point) {
	turns := cmp.Or(point.Turns.Tokens, unknownTurns)
	requests := point.Requests
	if whole := point.Conversations * turns; whole > 0 {
		requests = min(whole, cmp.Or(requests, whole))
	}
	if requests == 0 {
		return // the duration ends it
	}
	if point.Requests == 0 && point.Turns == (runner.Length{Tokens: turns}) && point.Duration == 0 {
		p.Requests = requests
	}

	work := runner.Point{Requests: requests, Concurrency: point.Concurrency, Input: point.Input, Output: point.Output}
	work.Input.Tokens += point.ContextTokens.Tokens / turns
	think := float64(point.ThinkTime.Tokens) / 1000 * float64(turns-1) // in a conversation
	conversations := float64(requests) / float64(turns)
	var seconds float64
	switch {
	case point.Rate == 0:
		seconds = secondsToSend(work) + think*max(conversations/float64(point.Concurrency), 1)
	case point.Requests > 0:
		seconds = conversations / point.Rate
	default: // the last to begin has to end
		work.Requests = turns
		work.Concurrency = 1
		seconds = conversations/point.Rate + secondsToSend(work) + think
	}
	p.Assumed = true
	p.Time = time.Duration(min(seconds, 1e9) * float64(time.Second))
	if point.Duration > 0 {
		p.Time = min(p.Time, point.Duration)
	}
}
