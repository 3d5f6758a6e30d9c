package runner

import (
	"time"

	"perfdb/runner/internal/api"
	"perfdb/runner/internal/load"
	"perfdb/runner/internal/wire"
)

// A talk is a conversation in progress. It alone holds the server's replies, which go when it ends.
type talk struct {
	number       int
	script       script
	encoder      api.Encoder
	contextLimit int // 0 if unknown
	listener     talkListener

	said       int // turns so far
	transcript api.Transcript
	answer     *api.Answer // to the last turn
	expected   int         // tokens of its prompt, for a server that does not count them
}

// A talkListener hears what a point has to count or remember.
type talkListener interface {
	answered(t *talk, answer *api.Answer)
	filledContext()
}

// A template may open the reply that it asks for with other tokens than a past one.
const replyOpening = 8

// first returns the first turn.
func (t *talk) first(reuse load.Reuse) load.Request {
	t.transcript.Protocol = t.encoder.Protocol
	request := t.say(0, reuse)
	request.Input = t.expected
	return request
}

// say returns the next turn, which follows a history of so many tokens.
func (t *talk) say(history int, reuse load.Reuse) load.Request {
	turn := t.script.turns[t.said]
	t.said++
	t.expected = history + turn.input
	t.transcript.Add(turn.messages...)
	t.answer = &api.Answer{Protocol: t.encoder.Protocol}
	content := t.transcript.Content()
	return load.Request{
		Body: t.encoder.Body(content, turn.output), Private: content, Output: turn.output,
		Conversation: t.number, Turn: t.said, Reuse: &reuse, OnEvent: t.answer.Add,
	}
}

// Next adds a reply to the history, and returns the turn that follows it.
func (t *talk) Next(reply *wire.Reply) (next load.Request, think time.Duration, ok bool) {
	if reply.Err != nil {
		return next, 0, false
	}
	t.listener.answered(t, t.answer)
	if t.said == len(t.script.turns) {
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
	turn := t.script.turns[t.said]
	if t.contextLimit > 0 && history+turn.input+turn.output > t.contextLimit {
		t.listener.filledContext()
		return next, 0, false
	}
	think = t.script.turns[t.said-1].think
	t.transcript.Add(t.answer.Message())
	return t.say(history, reuse), think, true
}

// A leadIn plays a talk's early turns without a pause, and holds back the first to be measured.
type leadIn struct {
	talk *talk
	held *load.Request // nil if the talk ended before it
}

func (l *leadIn) Next(reply *wire.Reply) (load.Request, time.Duration, bool) {
	next, _, ok := l.talk.Next(reply)
	if ok && next.Turn > l.talk.script.lead {
		l.held = &next
		return load.Request{}, 0, false
	}
	return next, 0, ok
}
