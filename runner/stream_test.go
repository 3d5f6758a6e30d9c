package runner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"perfdb/internal/sim"
	"perfdb/schema"
)

// A streamer answers with a first token after 30 ms and then one every 20 ms.
type streamer struct {
	buffer     int  // bytes that wait before any is sent, as in a proxy
	buffered   int  // if set, the buffer holds back only every so many requests
	hidden     int  // tokens at the start that give no chunk
	released   bool // their text comes with the first chunk
	hiddenPast int  // only a reply of more tokens than this hides any
	perChunk   int
	firstAlone bool          // the first token has a chunk of its own, as in vLLM
	ttft, gap  time.Duration // in place of 30 and 20 ms
	perStep    int           // tokens that are made at once after the first, each with its own event
	blank      func(token int) bool
	fillers    int // blank chunks ahead of the first token
	finalUsage bool
	chunkUsage bool // each chunk counts only itself, and no total follows
	emptyEvery int
	slowdown   func(request int) int

	measured, counting atomic.Int32 // requests for more than a trial's tokens; those with running usage
}

func (s *streamer) run(t *testing.T, plan Plan) *rows {
	route := "/v1/completions"
	if plan.API == schema.APIChat {
		route = "/v1/chat/completions"
	}
	server := simulate(t, sim.Config{Dialect: sim.Dialect{NoMetrics: true}}, intercept(route, s.serve))
	defer time.Sleep(time.Second) // a cancelled stream's handler is still asleep
	return server.run(plan)
}

func (s *streamer) serve(w http.ResponseWriter, r *http.Request, _ http.Handler) {
	var asked struct {
		Tokens  int `json:"max_tokens"`
		Prompt  []int
		Options struct {
			Running bool `json:"continuous_usage_stats"`
		} `json:"stream_options"`
	}
	_ = json.NewDecoder(r.Body).Decode(&asked)
	number := 0
	if asked.Tokens > probeOutput {
		number = int(s.measured.Add(1))
		if asked.Options.Running {
			s.counting.Add(1)
		}
	}
	var waiting bytes.Buffer
	send := func(choices string, count int) {
		usage := "null"
		if count >= 0 {
			usage = fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":%d}`, len(asked.Prompt), count)
		}
		fmt.Fprintf(&waiting, "data: {\"choices\":[%s],\"usage\":%s}\n\n", choices, usage)
		if waiting.Len() >= s.buffer || number%cmp.Or(s.buffered, 1) != 0 {
			_, _ = waiting.WriteTo(w)
			_ = http.NewResponseController(w).Flush()
		}
	}
	defer func() { _, _ = waiting.WriteTo(w) }()
	count := func(from, to int) int {
		switch {
		case s.chunkUsage:
			return to - from
		case asked.Options.Running && !s.finalUsage:
			return to
		}
		return -1
	}
	if number > 0 && s.emptyEvery > 0 && number%s.emptyEvery == 0 {
		send(`{"text":"","finish_reason":"stop"}`, 0)
		return
	}
	for range s.fillers {
		send(`{"text":""}`, count(0, 0))
	}
	unit := time.Millisecond
	if s.slowdown != nil {
		unit *= time.Duration(s.slowdown(number))
	}
	time.Sleep(cmp.Or(s.ttft, 30*unit))
	for sent, token := 0, 1; token <= asked.Tokens && r.Context().Err() == nil; token++ {
		if step := cmp.Or(s.perStep, 1); token > 1 && (token-2)%step == 0 {
			time.Sleep(cmp.Or(s.gap, 20*unit) * time.Duration(step))
		}
		finish := "null"
		if token == asked.Tokens {
			finish = `"length"`
		} else if s.hides(token, asked.Tokens) || !s.endsChunk(token) {
			continue
		}
		send(fmt.Sprintf(choiceFormat(r), s.text(sent, token), finish), count(sent, token))
		sent = token
	}
	if !s.chunkUsage {
		send("", asked.Tokens)
	}
}

func choiceFormat(r *http.Request) string {
	if strings.Contains(r.URL.Path, "chat") {
		return `{"delta": {"content": %q}, "finish_reason": %s}`
	}
	return `{"text": %q, "finish_reason": %s}`
}

func (s *streamer) endsChunk(token int) bool {
	if s.firstAlone {
		token--
	}
	return token%cmp.Or(s.perChunk, 1) == 0
}

func (s *streamer) hides(token, asked int) bool { return token <= s.hidden && asked > s.hiddenPast }

func (s *streamer) text(from, to int) string {
	switch {
	case s.blank != nil && s.blank(to):
		return ""
	case from < s.hidden && !s.released:
		return " la"
	}
	return strings.Repeat(" la", to-from)
}

func always(int) bool { return true }

func TestHeldBackRepliesHaveNoStreamTimings(t *testing.T) {
	for name, test := range map[string]struct {
		server *streamer
		tokens int
		sign   string
	}{
		"a buffer that holds it all":   {&streamer{buffer: 16 << 10}, 60, "came in bursts"},
		"a buffer that fills twice":    {&streamer{buffer: 6 << 10}, 200, "came in bursts"},
		"a small buffer":               {&streamer{buffer: 400}, 1000, "came in bursts"},
		"a parser":                     {&streamer{hidden: 40}, 60, "first chunk"},
		"a parser and a long reply":    {&streamer{hidden: 40}, 2000, "first chunk"},
		"a parser and no counts":       {&streamer{hidden: 40, finalUsage: true}, 60, "first chunk"},
		"late text and no counts":      {&streamer{hidden: 40, released: true, finalUsage: true}, 60, "first chunk"},
		"one chunk for a whole reply":  {&streamer{perChunk: 1000}, 60, "first chunk"},
		"a gateway that joins 32":      {&streamer{perChunk: 32}, 64, "first chunk"},
		"one that joins 20, no counts": {&streamer{perChunk: 20, finalUsage: true}, 60, "first chunk"},
		"ten tokens a chunk":           {&streamer{perChunk: 10}, 121, "first chunk"},
		"ten a chunk and no counts":    {&streamer{perChunk: 10, finalUsage: true}, 121, "first chunk"},
		"only usage":                   {&streamer{hidden: 1000, blank: always, finalUsage: true}, 20, "no text"},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			plan := Plan{Points: []Point{closed(32, test.tokens, 2, 4)}, SLO: mustRules(t, "tpot_p50_ms<=5")}
			got := test.server.run(t, plan)
			row := got.Results[0]
			if row.TTFTP50 != nil || row.TPOTP50 != nil || row.ITLP50 != nil || row.UserTokS != nil || row.GoodputPerS != nil {
				t.Errorf("got %+v and %+v", row.Latency, row.Throughput)
			}
			for _, request := range got.Requests {
				if request.TPOT != nil {
					t.Errorf("request %d has a TPOT of %g", request.Index, *request.TPOT)
				}
			}
			e2e := float64(30 + 20*(test.tokens-1))
			near(t, "E2E", row.E2EP50, e2e, 0.001)
			near(t, "output", row.OutputTokS, 2*float64(test.tokens)/e2e*1000, 0.001)
			wantMention(t, row.Warnings, test.sign)
			wantMention(t, row.Warnings, "buffering")
			if holds(&row, plan.SLO) {
				t.Error("the SLO holds")
			}
		})
	}
}

func TestTimelyStreamsAreNotFlagged(t *testing.T) {
	for name, test := range map[string]struct {
		server     *streamer
		ttft, tpot float64
		counting   int32
	}{
		"plain":                       {&streamer{}, 30, 20, 0},
		"three tokens a chunk":        {&streamer{perChunk: 3}, 70, 20 * 118.0 / 120, 0},
		"five tokens a chunk":         {&streamer{perChunk: 5}, 110, 20 * 116.0 / 120, 4},
		"a stream interval":           {&streamer{perChunk: 50, firstAlone: true}, 30, 20, 0},
		"five a chunk and no counts":  {&streamer{perChunk: 5, finalUsage: true}, 110, 20 * 116.0 / 120, 4},
		"an event a speculated token": {&streamer{perStep: 4}, 30, 20, 0},
		"a marker that gives no text": {&streamer{hidden: 1}, 50, 20 * 119.0 / 120, 0},
		"tokens without text":         {&streamer{blank: func(n int) bool { return n < 9 || n > 110 }}, 30, 20, 0},
		"no token has text":           {&streamer{blank: always}, 30, 20, 0},
		"blank chunks ahead":          {&streamer{fillers: 1}, 30, 20, 4},
		"blank chunks and no counts":  {&streamer{fillers: 1, finalUsage: true}, 30, 20, 0},
		"usage of each chunk alone":   {&streamer{chunkUsage: true}, 30, 20, 0},
		"the same, three at a time":   {&streamer{chunkUsage: true, perChunk: 3}, 70, 20 * 118.0 / 120, 0},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			row := test.server.run(t, planOf(closed(32, 121, 2, 4))).Results[0]
			near(t, "TTFT", row.TTFTP50, test.ttft, 0.001)
			near(t, "TPOT", row.TPOTP50, test.tpot, 0.001)
			near(t, "output", row.OutputTokS, 2*121/2.43, 0.001)
			if counting := test.server.counting.Load(); row.Warnings != nil || counting != test.counting {
				t.Errorf("%d requests asked for running usage, want %d; warnings %q", counting, test.counting, row.Warnings)
			}
		})
	}
}

func TestAShortBurstCostsOnlyTPOT(t *testing.T) {
	onFakeClock(t, "five tokens", func(t *testing.T) {
		row := (&streamer{buffer: 4 << 10}).run(t, planOf(closed(32, 5, 2, 4))).Results[0]
		near(t, "the TTFT that users saw", row.TTFTP50, 110, 0.001)
		if row.TPOTP50 != nil || row.ITLP50 != nil || !mentions(row.Warnings, "buffering") {
			t.Errorf("got %+v and the warnings %q", row.Latency, row.Warnings)
		}
	})
}

func TestSomeHeldRepliesAreLeftOut(t *testing.T) {
	for every, warning := range map[int]string{2: "leave out 8 of 16 replies", 8: ""} {
		onFakeClock(t, fmt.Sprint(every), func(t *testing.T) {
			row := (&streamer{buffer: 16 << 10, buffered: every}).run(t, planOf(closed(32, 60, 2, 16))).Results[0]
			near(t, "TPOT", row.TPOTMean, 20, 0.001)
			near(t, "ITL", row.ITLMean, 20, 0.001)
			near(t, "the TTFT that users saw", row.TTFTP99, 1210, 0.001)
			if (row.Warnings == nil) != (warning == "") || warning != "" && !mentions(row.Warnings, warning) {
				t.Errorf("got the warnings %q, want %q", row.Warnings, warning)
			}
		})
	}
}

func TestDecodeCountsTokensOrHasNoRate(t *testing.T) {
	for name, server := range map[string]*streamer{
		"running usage":       {perChunk: 3},
		"usage of each chunk": {perChunk: 3, chunkUsage: true},
		"a buffer":            {buffer: 4 << 10},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			row := server.run(t, planOf(cell(32, 4096, 2, 6*time.Second))).Results[0]
			if server.buffer == 0 {
				near(t, "rate", row.OutputTokS, 100, 0.02)
			} else if row.OutputTokS != nil || !mentions(row.Warnings, "buffering") {
				t.Errorf("got %+v and the warnings %q", row.Throughput, row.Warnings)
			}
			if server.counting.Load() != server.measured.Load() {
				t.Errorf("only %d streams asked for running usage", server.counting.Load())
			}
		})
	}
}

func TestAnEmptyReplyIsAFailure(t *testing.T) {
	onFakeClock(t, "every second", func(t *testing.T) {
		row := (&streamer{emptyEvery: 2}).run(t, planOf(closed(32, 11, 2, 8))).Results[0]
		near(t, "E2E", row.E2EMean, 230, 0.001)
		wantMention(t, row.Warnings, "4 of 8 requests failed: the reply held no token")
		if row.Status != schema.StatusOK || len(row.Warnings) != 1 {
			t.Errorf("got %+v", row.Outcome)
		}
	})
}

func TestAPointThatDriftsSaysSo(t *testing.T) {
	slow := func(factor, from, to int) func(int) int {
		return func(request int) int {
			if request >= from && request <= to {
				return factor
			}
			return 1
		}
	}
	for name, test := range map[string]struct {
		slowdown func(int) int
		warmup   int
		warning  string
	}{
		"cold":        {slow(10, 1, 16), 0, "first 20 requests took 10.0 times as long"},
		"a cold wave": {slow(3, 1, 4), 0, "first 5 requests took 3.0 times as long"},
		"warmed":      {slow(10, 1, 16), 16, ""},
		"throttled":   {slow(2, 30, 40), 0, "last 9 requests took 2.0 times as long"},
		"one outlier": {slow(10, 2, 2), 0, ""},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			point := closed(32, 10, 4, 40)
			point.Warmup = &test.warmup
			row := (&streamer{slowdown: test.slowdown}).run(t, planOf(point)).Results[0]
			if (row.Warnings == nil) != (test.warning == "") || test.warning != "" && !mentions(row.Warnings, test.warning) {
				t.Errorf("got the warnings %q, want %q", row.Warnings, test.warning)
			}
		})
	}
}
