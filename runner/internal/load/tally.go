package load

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"time"

	"perfdb/runner/internal/wire"
	"perfdb/schema"
)

// A Tally gathers a point's requests. Streams add to it, and Flush takes their
// rows away, so it holds only what the summary needs. Its methods are safe for
// concurrent use, and its Totals are to be read once the load has ended.
type Tally struct {
	Position   schema.Position
	Start      time.Time // what the rows' times count from
	KnowsInput bool      // a prompt's length is certain even without usage
	CacheBlock int       // tokens in a block of the server's cache; 0 if unknown
	Totals

	mu          sync.Mutex
	waiting     []schema.Request // for Flush
	ttfts       [64]float64      // the latest, as a ring
	firstTokens int
}

// Totals are the sums over a point's requests. One that is neither completed nor
// failed was cancelled.
type Totals struct {
	Summary            schema.Summary
	FirstSend, LastEnd time.Time
	// How long the requests were open, added up over all and over the failed ones.
	OpenTime, FailedTime time.Duration

	Requests, Completed, Failed int
	Causes                      Causes // of the failures
	Uncertain                   int    // requests whose TTFT may hold a delay of the client's
	Input, Output               LengthError
	CountedChunks               bool // in place of tokens, for some reply
	Holds                       Holds
	Durations                   Durations
	Backlog                     Backlog

	Prompts, PromptTokens int
	CachedTokens          *int
	FinishedTokens        int // output of completed requests
	StreamedTokens        int // output of all

	SurelyCached                           int // prompt tokens that any sound, unlimited cache would have held
	ConversationsFailed, ConversationsFull int
}

// A LengthError sums how far the server's counts of tokens are from the targets.
type LengthError struct{ Requests, Wanted, Got, Off int }

func (l *LengthError) add(wanted int, got *int) {
	if wanted <= 0 || got == nil {
		return
	}
	l.Requests++
	l.Wanted += wanted
	l.Got += *got
	l.Off += max(*got-wanted, wanted-*got)
}

// Add counts an exchange.
func (t *Tally) Add(e *Exchange) {
	row := t.row(e)
	t.placeRow(&row, &e.Request)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.waiting = append(t.waiting, row)
	t.add(&row, e)
	t.addReuse(&row, e.Request.Reuse)
}

func (t *Totals) add(row *schema.Request, e *Exchange) {
	t.Requests++
	if e.Reply.Hold == wire.NotHeld {
		t.Summary.Add(row, &e.Gaps)
	} else {
		t.Summary.Add(row, nil)
	}
	if t.FirstSend.IsZero() || e.Reply.Sent.Before(t.FirstSend) {
		t.FirstSend = e.Reply.Sent
	}
	if e.Reply.Ended.After(t.LastEnd) {
		t.LastEnd = e.Reply.Ended
	}
	t.StreamedTokens += *row.OutputTokens
	open := e.Reply.Ended.Sub(e.Reply.Sent)
	t.OpenTime += open

	switch row.Status {
	case schema.StatusFailed:
		t.Failed++
		t.FailedTime += open
		t.Causes.add(row.Error)
		return
	case schema.StatusOK:
		t.Completed++
		t.FinishedTokens += *row.OutputTokens
		t.Output.add(e.Request.Output, row.OutputTokens)
		t.Durations.add(row)
		t.Backlog.Add(row)
	}
	t.Holds.add(&e.Reply)
	t.Input.add(e.Request.Input, row.InputTokens)
	if row.InputTokens != nil {
		t.Prompts++
		t.PromptTokens += *row.InputTokens
	}
	if row.CachedTokens != nil {
		t.CachedTokens = cmp.Or(t.CachedTokens, new(0))
		*t.CachedTokens += *row.CachedTokens
	}
	if !e.Reply.Certain {
		t.Uncertain++
	}
	if !hasUsage(&e.Reply) {
		t.CountedChunks = true
	}
}

// AddFirstToken notes a TTFT for Progress, before its request has ended.
func (t *Tally) AddFirstToken(ttft time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ttfts[t.firstTokens%len(t.ttfts)] = Milliseconds(ttft)
	t.firstTokens++
}

// Progress returns the counts so far, and the median of the latest TTFTs.
func (t *Tally) Progress() (completed, failed int, medianTTFT float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	recent := slices.Sorted(slices.Values(t.ttfts[:min(t.firstTokens, len(t.ttfts))]))
	if len(recent) > 0 {
		medianTTFT = recent[len(recent)/2]
	}
	return t.Completed, t.Failed, medianTTFT
}

const rowsATurn = 256

// Flush hands over the rows since its last call, without holding up the streams.
func (t *Tally) Flush(to func(schema.Request) error) error {
	t.mu.Lock()
	rows := t.waiting
	t.waiting = make([]schema.Request, 0, len(rows))
	t.mu.Unlock()
	for i, row := range rows {
		if i%rowsATurn == rowsATurn-1 {
			runtime.Gosched() // on one core, requests that are due go first
		}
		if err := to(row); err != nil {
			return err
		}
	}
	return nil
}
