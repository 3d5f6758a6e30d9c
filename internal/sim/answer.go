package sim

import (
	"io"
	"net/http"
	"time"
)

// An answer carries one sequence's tokens to its client. Its writes go
// unchecked, because a client that leaves also ends the sequence's context.
type answer struct {
	*sequence
	config    *Config
	id        string
	fault     FaultKind
	filler    *filler
	reply     *modelReply // if set, takes the filler's place
	promptIDs []int       // for the first chunk of a completion

	chat, streamed              bool
	finalUsage, continuousUsage bool

	opening    string // what every chunk starts with
	chunkSteps int    // the engine's steps up to the end of the next chunk
}

func (a *answer) stream(w http.ResponseWriter) {
	flusher := http.NewResponseController(w)
	a.opening = a.chunkOpening()
	startStream(w)
	if a.chat && a.config.Dialect.EarlyRole {
		a.writeRole(w)
	}
	_ = flusher.Flush()

	var keepAlive <-chan time.Time
	if interval := a.config.Dialect.KeepAlive; interval > 0 {
		keepAlive = time.Tick(interval)
	}
	for sent := 0; sent < a.outputTokens || a.fault == Silence; {
		select {
		case <-a.progress:
			sent = a.writeReady(w, sent)
		case <-keepAlive:
			_, _ = io.WriteString(w, ": keep-alive\n\n")
		case <-a.ctx.Done():
			panic(http.ErrAbortHandler)
		}
		_ = flusher.Flush()
	}
	a.endStream(w)
}

// writeReady writes the chunks whose tokens exist and returns the new count of
// tokens sent. Chunks keep their size even when the writer has fallen behind.
func (a *answer) writeReady(w io.Writer, sent int) int {
	for produced := int(a.produced.Load()); sent < produced; {
		next := a.chunkEnd(sent)
		if sent == 0 && a.chat && !a.config.Dialect.EarlyRole {
			a.writeRole(w)
		}
		if next > produced {
			break
		}
		a.writeTokens(w, sent, next)
		sent = next
	}
	return sent
}

// chunkEnd returns where the chunk after sent tokens ends. A step's tokens stay together.
func (a *answer) chunkEnd(sent int) int {
	if sent == 0 {
		return 1
	}
	least := min(sent+a.config.TokensPerChunk, a.outputTokens)
	for a.stride.tokensAfter(a.chunkSteps) < least {
		a.chunkSteps++
	}
	return min(a.stride.tokensAfter(a.chunkSteps), a.outputTokens)
}

func (a *answer) endStream(w io.Writer) {
	switch {
	case a.fault == Cut:
		panic(http.ErrAbortHandler)
	case a.fault == StreamError:
		writeErrorEvent(w, errSimulated)
	case a.finalUsage:
		a.writeUsage(w)
	}
	writeDone(w)
}

// whole answers a request that is not streamed.
func (a *answer) whole(w http.ResponseWriter) {
	for int(a.produced.Load()) < a.outputTokens || a.fault == Silence {
		select {
		case <-a.progress:
		case <-a.ctx.Done():
			panic(http.ErrAbortHandler)
		}
	}
	switch a.fault {
	case Cut:
		panic(http.ErrAbortHandler)
	case StreamError:
		errSimulated.write(w)
	default:
		writeJSON(w, http.StatusOK, a.wholeBody())
	}
}

// refuse reports an error that vLLM finds only after a stream's 200 has gone out.
func (a *answer) refuse(w http.ResponseWriter, err *apiError) {
	if !a.streamed {
		err.write(w)
		return
	}
	startStream(w)
	writeErrorEvent(w, err)
	writeDone(w)
}

func startStream(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	w.WriteHeader(http.StatusOK)
}
