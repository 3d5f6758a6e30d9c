//go:build linux

package metronome

import (
	"bufio"
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"perfdb/bench/internal/discard"
	"perfdb/bench/internal/nethttp"
)

// serve returns the address, and a function that stops the server.
func serve(t *testing.T, timing Timing) (string, func() Log) {
	t.Helper()
	s, err := Listen(timing)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Stop)
	done := make(chan Log, 1)
	go func() {
		log, err := s.Serve()
		if err != nil {
			t.Error(err)
		}
		done <- log
	}()
	return s.Address(), func() Log { s.Stop(); return <-done }
}

func TestAReplyLargerThanTheSocketsArrivesWholeForALongPrompt(t *testing.T) {
	const prompt, tokens = 200_000, 40_000
	address, stop := serve(t, Timing{})
	defer stop()
	body := fmt.Sprintf(`{"prompt":[%s7],"max_tokens":%d,"stream_options":{"continuous_usage_stats":true}}`, strings.Repeat("7,", prompt-1), tokens)
	response, err := http.Post("http://"+address+"/v1/completions", "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var events []string
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
			events = append(events, data)
		}
	}
	if lines.Err() != nil || len(events) != tokens+2 || events[tokens+1] != "[DONE]" {
		t.Fatalf("%d events, error %v", len(events), lines.Err())
	}
	for i, event := range events[:tokens] {
		if got := gjson.Get(event, "usage.completion_tokens").Int(); got != int64(i+1) {
			t.Fatalf("event %d is %s", i, event)
		}
	}
	if gjson.Get(events[tokens-1], "choices.0.finish_reason").Str != "length" || gjson.Get(events[tokens], "usage.prompt_tokens").Int() != prompt {
		t.Errorf("the stream ends with %s", events[tokens-1:])
	}
}

func TestNoTokenIsEarlyAndNoClientSeesOneBeforeItsWrite(t *testing.T) {
	address, stop := serve(t, Timing{TTFT: 20 * time.Millisecond, Gap: 5 * time.Millisecond})
	seen, err := discard.Run(discard.Load{Address: address, Input: 4, Output: 5, Requests: 12, Streams: 4})
	if err != nil {
		t.Fatal(err)
	}
	log := stop()
	for _, e := range log.exchanges {
		if first, last := milliseconds(e.first-e.received), milliseconds(e.last-e.received); first < 20 || last < 40 {
			t.Errorf("tokens were written after %v and %v ms, want 20 and 40", first, last)
		}
	}
	if truth := log.Truth(Load{Tokens: 5, Requests: 12}); truth.Requests != 12 || truth.PeakStreams > 4 || seen.TTFTP50 < truth.TTFTP50 {
		t.Errorf("the server saw %+v, the client %+v", truth, seen)
	}
}

func TestBothGoClientsSendEveryTurnWithItsHistory(t *testing.T) {
	for name, run := range map[string]func(discard.Load) (discard.Result, error){"discard": discard.Run, "net/http": nethttp.Run} {
		address, stop := serve(t, Timing{TTFT: time.Millisecond})
		seen, err := run(discard.Load{Address: address, Input: 4, Output: 5, Requests: 4, Turns: 2, Streams: 1})
		served := stop().exchanges
		if err != nil || len(served) != 4 || seen.TTFTP50 < 1 {
			t.Fatalf("%s: %d were served, and the client saw %+v, %v", name, len(served), seen, err)
		}
		if added := served[1].bytes - served[0].bytes; added != (4+5)*len("1000,") || served[2].bytes != served[0].bytes {
			t.Errorf("%s: the server saw %+v", name, served)
		}
	}
}

func TestTruthLeavesOutProbesAndTrials(t *testing.T) {
	const ms = int64(time.Millisecond)
	at := func(tokens int, sent int64) exchange {
		return exchange{tokens: tokens, open: 2, begun: sent * ms, received: sent * ms, first: (sent + 50) * ms, last: (sent + 250) * ms}
	}
	// A probe, a trial, then three requests of which the last is 100 ms late.
	log := Log{[]exchange{at(4, 0), at(11, 300), at(11, 1100), at(11, 1000), at(11, 1300)}}
	got := log.Truth(Load{Tokens: 11, Requests: 3, Concurrency: 2, EvenRate: 10})
	if got.Requests != 3 || !got.FirstRequest.Equal(time.UnixMilli(300)) {
		t.Fatalf("got %+v", got)
	}
	for name, pair := range map[string][2]float64{
		"TTFT": {got.TTFTP50, 50}, "TPOT": {got.TPOTP50, 20}, "seconds": {got.Seconds, 0.55},
		"chunks a second": {got.ChunksPerS, 11 / 0.3}, "lag": {got.LagP99, 98},
	} {
		if math.Abs(pair[0]-pair[1]) > 1e-6 {
			t.Errorf("%s is %v, want %v", name, pair[0], pair[1])
		}
	}
}
