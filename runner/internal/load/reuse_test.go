package load

import (
	"errors"
	"testing"
	"time"

	"perfdb/runner/internal/wire"
	"perfdb/schema"
)

func TestTallyTellsTurnsApartAndRoundsReuseToBlocks(t *testing.T) {
	start := time.Unix(0, 0)
	tally := &Tally{Start: start, CacheBlock: 16}
	add := func(request Request, prompt int, ttft time.Duration, err error) {
		first := start.Add(ttft)
		usage := wire.Usage{Prompt: prompt, Completion: 1, Cached: -1}
		reply := wire.Reply{Sent: start, First: first, Last: first, Ended: first, Chunks: 1, Usage: usage, Err: err}
		tally.Add(&Exchange{Request: request, Reply: reply})
	}
	add(Request{Turn: 1, Reuse: &Reuse{}}, 100, 90*time.Millisecond, nil)
	add(Request{Turn: 2, Reuse: &Reuse{Tokens: 140, Unsure: 40}}, 236, 10*time.Millisecond, nil)
	add(Request{Turn: 3, Reuse: &Reuse{Tokens: 64}}, 64, 30*time.Millisecond, nil)
	add(Request{Conversation: 1, Turn: 2, Reuse: &Reuse{Tokens: 500}}, 600, time.Second, errors.New("cut"))

	var row schema.Result
	tally.Summary.Fill(&row, 1)
	if want := (128.0 + 48) / 400; *row.IdealHitRate != want || tally.SurelyCached != 96+48 {
		t.Errorf("ideal rate %v, want %v; %d tokens are sure", *row.IdealHitRate, want, tally.SurelyCached)
	}
	if *row.FirstTurnTTFTP50 != 90 || *row.LaterTurnTTFTP50 != 20 || *row.Conversations != 2 {
		t.Errorf("first %v, later %v, of %d", *row.FirstTurnTTFTP50, *row.LaterTurnTTFTP50, *row.Conversations)
	}

	add(Request{}, 100, time.Millisecond, nil)
	row = schema.Result{}
	tally.Summary.Fill(&row, 1)
	if row.IdealHitRate != nil {
		t.Errorf("an ideal rate of %v, though one request's reuse is unknown", *row.IdealHitRate)
	}
}
