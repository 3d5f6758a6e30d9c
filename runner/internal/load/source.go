// Package load offers requests to servers and counts what came of them. A Source
// says where requests come from, and a Shape when they leave. The package knows
// no protocol and no kind of workload.
package load

import (
	"time"

	"perfdb/runner/internal/wire"
)

// A Request is a body and the lengths that it aims at.
type Request struct {
	Index  int      // of its row
	Body   [][]byte // JSON in parts, which are only read
	Input  int      // 0 if unknown
	Output int

	// Turn counts from 1 within the conversation, and is 0 for a request that stands alone.
	Conversation, Turn int
	// Reuse is nil where the kind does not know it. To give a point its ideal hit
	// rate, every request needs one.
	Reuse *Reuse
	// Private is the part of Body that holds a user's or a model's text, which an error must not quote.
	Private [][]byte
	// Wait is how long after its session's start a first request is due.
	Wait time.Duration

	// The hooks are optional, and run on the goroutine that times the stream.
	OnFirstToken func()
	OnEvent      func(event, said []byte) // see wire.Call
}

// A Source opens session n, counted from 0. It returns the session's first
// request, and a nil Session if that is the only one. Calls may be concurrent.
type Source func(n int) (first Request, rest Session)

// A Session is a series of requests that go to one replica, each after the reply
// to the one before.
type Session interface {
	// Next returns the request that follows a reply, which may be a failure, and
	// the time from that reply's end until it is due. It must not keep previous.
	Next(previous *wire.Reply) (next Request, think time.Duration, ok bool)
}

// Singles is a source whose session n is request n alone.
func Singles(request func(n int) Request) Source {
	return func(n int) (Request, Session) {
		only := request(n)
		only.Index = n
		return only, nil
	}
}
