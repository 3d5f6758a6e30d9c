// Package talk plays the user's side of one conversation, and puts the server's
// replies into its history. It is the only code that holds their text.
package talk

import (
	"time"

	"perfdb/runner/internal/api"
	"perfdb/runner/internal/load"
	"perfdb/runner/internal/wire"
)

// A Script is the user's side of a conversation.
type Script struct {
	Turns  []Turn
	Lead   int // turns that are played before the measurement
	Prefix Prefix
	Tools  []byte // from api.ToolsField
}

// A Prefix is a beginning that other conversations have too.
type Prefix struct{ ID, Tokens int }

// A Turn is what the user says before one reply.
type Turn struct {
	Messages []api.Message
	Input    int // tokens that they add to the prompt; 0 if unknown
	Output   int
	Think    time.Duration // after the reply
}

// A Talk is a conversation in progress, and a load.Session.
type Talk struct {
	Script
	Number       int
	Encoder      api.Encoder
	ContextLimit int // 0 if unknown
	Listener     Listener

	said       int // turns so far
	transcript api.Transcript
	answer     *api.Answer // to the last turn
	expected   int         // tokens of its prompt, for a server that does not count them
}

// A Listener hears what a point has to count or remember. Many talks call it at once.
type Listener interface {
	Answered(t *Talk, turn int, empty bool)
	FilledContext()
}

// First returns the first turn.
func (t *Talk) First(reuse load.Reuse) load.Request {
	t.transcript.Protocol = t.Encoder.Protocol
	request := t.say(0, reuse)
	request.Input = t.expected
	return request
}

// say returns the next turn, which follows a history of so many tokens.
func (t *Talk) say(history int, reuse load.Reuse) load.Request {
	turn := t.Turns[t.said]
	t.said++
	t.expected = history + turn.Input
	t.transcript.Add(turn.Messages...)
	t.answer = &api.Answer{Protocol: t.Encoder.Protocol}
	content := t.transcript.Content()
	if t.Tools != nil {
		content = append(content, t.Tools)
	}
	return load.Request{
		Body: t.Encoder.Body(content, turn.Output), Private: content, Output: turn.Output,
		Conversation: t.Number, Turn: t.said, Reuse: &reuse, OnEvent: t.answer.Add,
	}
}

// A template may open the reply that it asks for with other tokens than a past one.
const replyOpening = 8

// Next adds a reply to the history, and returns the turn that follows it.
func (t *Talk) Next(reply *wire.Reply) (next load.Request, think time.Duration, ok bool) {
	if reply.Err != nil {
		return next, 0, false
	}
	t.Listener.Answered(t, t.said, t.answer.IsEmpty())
	if t.said == len(t.Turns) {
		return next, 0, false
	}
	history := t.expected
	if reply.Usage.Prompt > 0 {
		history = reply.Usage.Prompt
	}
	reuse := load.Reuse{Tokens: history, Unsure: replyOpening}
	if t.answer.IsWhole() {
		history += reply.Tokens()
		reuse.Tokens = history - 1 // the last token was never fed to the model
		reuse.Unsure += reply.Tokens()
	}
	turn := t.Turns[t.said]
	if t.ContextLimit > 0 && history+turn.Input+turn.Output > t.ContextLimit {
		t.Listener.FilledContext()
		return next, 0, false
	}
	think = t.Turns[t.said-1].Think
	t.transcript.Add(t.answer.Message())
	return t.say(history, reuse), think, true
}

// A LeadIn plays a talk's early turns without a pause, and holds back the first to be measured.
type LeadIn struct {
	Talk *Talk
	Held *load.Request // nil if the talk ended before it
}

// Next makes a LeadIn a load.Session.
func (l *LeadIn) Next(reply *wire.Reply) (load.Request, time.Duration, bool) {
	next, _, ok := l.Talk.Next(reply)
	if ok && next.Turn > l.Talk.Lead {
		l.Held = &next
		return load.Request{}, 0, false
	}
	return next, 0, ok
}
