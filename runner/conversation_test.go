package runner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"perfdb/internal/sim"
	"perfdb/schema"
)

const (
	sessionHeader = "X-Session-ID"
	chatRoute     = "/v1/chat/completions"
)

// talking is a point of whole conversations whose turns add 100 tokens and get 20 back.
func talking(turns, concurrency, conversations int) Point {
	return Point{
		Input: Length{Tokens: 100}, Output: Length{Tokens: 20}, Turns: Length{Tokens: turns},
		Concurrency: concurrency, Conversations: conversations, SessionHeader: sessionHeader,
	}
}

func chatOf(points ...Point) Plan { return Plan{API: schema.APIChat, Points: points} }

// conversations returns what the server received of each, by its id.
func (s *site) conversations() map[string][]sim.Request {
	byID := map[string][]sim.Request{}
	for _, request := range s.Requests() {
		if id := request.Header.Get(sessionHeader); id != "" {
			byID[id] = append(byID[id], request)
		}
	}
	return byID
}

func wantNoWarning(t *testing.T, row schema.Result) {
	t.Helper()
	if len(row.Warnings) > 0 {
		t.Errorf("warnings: %q", row.Warnings)
	}
}

func turnsOf(requests []schema.Request) map[int]int {
	counts := map[int]int{}
	for _, request := range requests {
		counts[*request.Turn]++
	}
	return counts
}

func wantGrowingHistory(t *testing.T, turns []sim.Request) {
	t.Helper()
	for i, turn := range turns {
		if want := 64 + 50 + 100 + i*120; len(turn.Prompt) != want {
			t.Errorf("turn %d has %d tokens, want %d", i+1, len(turn.Prompt), want)
		}
		if replies := bytes.Count(turn.Body, []byte(" the old fox ran to its den the")); replies != i {
			t.Errorf("turn %d holds %d replies", i+1, replies)
		}
		if i > 0 && turn.Arrived.Sub(turns[i-1].Arrived) != fixed().Latency(20)+2*time.Second {
			t.Errorf("turn %d came %s after the last", i+1, turn.Arrived.Sub(turns[i-1].Arrived))
		}
	}
}

func TestEachTurnHoldsTheHistoryAndHitsTheCache(t *testing.T) {
	for _, api := range []string{schema.APIChat, schema.APICompletions} {
		onFakeClock(t, api, func(t *testing.T) {
			s := simulate(t, sim.Config{Record: true, Fixed: fixed(), PromptTokensDetails: true})
			point := talking(3, 2, 4)
			point.PrefixTokens = 64
			point.ContextTokens = Length{Tokens: 50}
			point.ThinkTime = Length{Tokens: 2000}
			got := s.run(Plan{API: api, Points: []Point{point}, Repeat: 2})

			if len(s.conversations()) != 8 {
				t.Fatalf("%d ids for 2 × 4 conversations", len(s.conversations()))
			}
			for _, turns := range s.conversations() {
				wantGrowingHistory(t, turns)
			}
			for i, request := range got.Requests {
				if cachedOf(request) != *request.IdealCachedTokens {
					t.Errorf("request %d, turn %d: %d tokens were cached, and %d could be",
						i, *request.Turn, cachedOf(request), *request.IdealCachedTokens)
				}
			}
			for _, row := range got.Results {
				// 3 of the 4 first turns find the system prompt; later ones find all but the last reply's end.
				near(t, "ideal rate", row.IdealHitRate, (3*64+4*224+4*352)/(4*(214+334+454.0)), 1e-9)
				if *row.Conversations != 4 || *row.Completed != 12 || *row.ConversationsFailed+*row.ConversationsFull > 0 {
					t.Errorf("%d conversations of %d requests", *row.Conversations, *row.Completed)
				}
				wantNoWarning(t, row)
			}
		})
	}
}

func TestShortPointIsASliceOfSteadyTraffic(t *testing.T) {
	onFakeClock(t, "closed loop", func(t *testing.T) {
		s := simulate(t, sim.Config{Record: true, Fixed: fixed(), PromptTokensDetails: true})
		point := talking(4, 8, 0)
		point.Output.Tokens = 100
		point.Requests = 8
		point.ThinkTime = Length{Tokens: 500}
		got := s.run(chatOf(point))
		if turns := turnsOf(got.Requests); fmt.Sprint(turns) != "map[1:2 2:2 3:2 4:2]" {
			t.Errorf("requests by turn: %v", turns)
		}
		starts := map[float64]bool{}
		for _, request := range got.Requests {
			starts[*request.StartMS] = true
			if want := 100 + (*request.Turn-1)*200; *request.InputTokens != want {
				t.Errorf("turn %d has %d tokens, want %d", *request.Turn, *request.InputTokens, want)
			}
			if uncached := *request.InputTokens - cachedOf(request); uncached > 100+16 {
				t.Errorf("turn %d had to compute %d tokens", *request.Turn, uncached)
			}
		}
		if len(starts) != 8 || len(s.conversations()) != 8 {
			t.Errorf("%d starting times, %d ids", len(starts), len(s.conversations()))
		}
		near(t, "hit rate", got.Results[0].PrefixHitRate, *got.Results[0].IdealHitRate, 1e-9)
		wantNoWarning(t, got.Results[0])
	})
	onFakeClock(t, "all are thinking when it ends", func(t *testing.T) {
		point := talking(9, 1, 0)
		point.Duration = 10 * time.Second
		point.ThinkTime = Length{Tokens: 6000}
		row := simulate(t, sim.Config{Fixed: fixed()}).run(chatOf(point)).Results[0]
		near(t, "request_per_s", row.RequestPerS, 2/10.0, 1e-9)
	})
	onFakeClock(t, "at a rate", func(t *testing.T) {
		point := talking(5, 0, 0)
		point.Rate = 4
		point.Arrival = ArrivalConstant
		point.Duration = 5 * time.Second // a third of a conversation
		point.ThinkTime = Length{Tokens: 3000}
		got := simulate(t, sim.Config{Fixed: fixed()}).run(chatOf(point))
		for turn := 1; turn <= 5; turn++ {
			near(t, fmt.Sprint("requests of turn ", turn), new(float64(turnsOf(got.Requests)[turn])), 4*5, 0.1)
		}
		wantNoWarning(t, got.Results[0])
	})
}

func TestQueueGrowthOfConversationsIsTheShareThatTheServerLacks(t *testing.T) {
	// Four streams of two steps serve 40 turns a second, which is 5 conversations.
	config := sim.Config{MaxNumSeqs: 4, Timing: sim.Timing{Base: 50 * time.Millisecond}}
	for rate, lacking := range map[float64]float64{4: 0, 6: 0.2} {
		onFakeClock(t, fmt.Sprint(rate), func(t *testing.T) {
			point := Point{
				Input: Length{Tokens: 16}, Output: Length{Tokens: 2}, Turns: Length{Tokens: 8},
				Rate: rate, Arrival: ArrivalConstant, Requests: 500,
			}
			growth := *simulate(t, config).run(chatOf(point)).Results[0].QueueGrowth
			if math.Abs(growth-lacking) > 0.06 {
				t.Errorf("queue_growth is %.3f, want about %g", growth, lacking)
			}
		})
	}
}

func TestConversationsEndAtAFailureOrAFullContext(t *testing.T) {
	onFakeClock(t, "failure", func(t *testing.T) {
		s := simulate(t, sim.Config{Fixed: fixed()}, intercept(chatRoute,
			func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				body, _ := io.ReadAll(r.Body)
				r.Body = io.NopCloser(bytes.NewReader(body))
				reply := gjson.GetBytes(body, "messages.1.content")
				if reply.Exists() && strings.HasSuffix(r.Header.Get(sessionHeader), "-1") {
					http.Error(w, "the filter refused: "+reply.Str, http.StatusBadRequest)
					return
				}
				next.ServeHTTP(w, r)
			}))
		got := s.run(chatOf(talking(3, 1, 3)))
		row := got.Results[0]
		if *row.Completed != 7 || *row.Failed != 1 || *row.ConversationsFailed != 1 || *row.ConversationsFull != 0 {
			t.Errorf("%d completed, %d failed, ending %d", *row.Completed, *row.Failed, *row.ConversationsFailed)
		}
		wantMention(t, row.Warnings, "a failed turn ended 1 of 3 conversations")
		wantMention(t, row.Warnings, "the filter refused")
		if stored, _ := json.Marshal(got.Bundle); bytes.Contains(stored, []byte("old fox")) {
			t.Errorf("a reply is stored: %q", row.Warnings)
		}
	})
	hideLimit := intercept("/v1/models", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		_, _ = io.WriteString(w, `{"data":[{"id":"sim-model"}]}`)
	})
	for name, wrappers := range map[string][]func(http.Handler) http.Handler{"known": nil, "hidden": {hideLimit}} {
		onFakeClock(t, name+" limit", func(t *testing.T) {
			row := simulate(t, sim.Config{Fixed: fixed(), MaxModelLen: 360}, wrappers...).
				run(chatOf(talking(9, 2, 2))).Results[0]
			if *row.Completed != 6 || *row.Failed != 0 || *row.ConversationsFull != 2 {
				t.Errorf("%d completed, %d failed, %d full", *row.Completed, *row.Failed, *row.ConversationsFull)
			}
			wantMention(t, row.Warnings, "a full context ended 2 of 2 conversations")
		})
	}
}

func TestCacheThatHoldsLessThanItCouldGetsAWarning(t *testing.T) {
	point := talking(4, 8, 8)
	point.ThinkTime = Length{Tokens: 1000}
	for warning, config := range map[string]sim.Config{
		"it evicts them too soon": {KVTokens: 512},
		"prefix caching is off":   {NoPrefixCaching: true},
	} {
		onFakeClock(t, warning, func(t *testing.T) {
			wantMention(t, simulate(t, config).run(chatOf(point)).Results[0].Warnings, warning)
		})
	}
}

func TestReasoningIsNotSentBackNorCountedAsCacheable(t *testing.T) {
	onFakeClock(t, "reasoning", func(t *testing.T) {
		config := sim.Config{Record: true, PromptTokensDetails: true, Dialect: sim.Dialect{TextIn: sim.Reasoning}}
		s := simulate(t, config)
		row := s.run(chatOf(talking(3, 1, 2))).Results[0]
		if slices.ContainsFunc(s.Requests(), func(r sim.Request) bool { return bytes.Contains(r.Body, []byte("old fox")) }) {
			t.Error("reasoning was sent back")
		}
		near(t, "ideal rate", row.IdealHitRate, (96+192)/600.0, 1e-9)
		near(t, "hit rate", row.PrefixHitRate, *row.IdealHitRate, 1e-9)
		wantMention(t, row.Warnings, "6 of 6 replies held only reasoning")
	})
}

func TestConversationStaysOnOneURL(t *testing.T) {
	onFakeClock(t, "two", func(t *testing.T) {
		hosts := make(chan [2]string, 100)
		s := simulate(t, sim.Config{Fixed: fixed()}, intercept(chatRoute,
			func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if id := r.Header.Get(sessionHeader); id != "" {
					hosts <- [2]string{id, r.Host}
				}
				next.ServeHTTP(w, r)
			}))
		point := talking(3, 5, 0)
		point.Requests = 20
		plan := chatOf(point)
		plan.URLs = []string{"http://localhost:1", "http://localhost:2"}
		s.run(plan)
		close(hosts)
		hostOf, used := map[string]string{}, map[string]bool{}
		for pair := range hosts {
			if earlier := hostOf[pair[0]]; earlier != "" && earlier != pair[1] {
				t.Errorf("%s moved from %s to %s", pair[0], earlier, pair[1])
			}
			hostOf[pair[0]] = pair[1]
			used[pair[1]] = true
		}
		if len(used) != 2 {
			t.Errorf("only %v had conversations", used)
		}
	})
}

func TestConversationFlagsThatCannotWorkAreRefused(t *testing.T) {
	for problem, spoil := range map[string]func(*Point){
		"--conversations is for conversations": func(p *Point) { p.Turns = Length{} },
		"--turns all plays":                    func(p *Point) { p.AllTurns = true },
		"from 1 to 10,000":                     func(p *Point) { p.Turns.Tokens = 10_001 },
		"decode phase has no conversations":    func(p *Point) { p.Phase = schema.PhaseDecode },
		"only a header's name":                 func(p *Point) { p.SessionHeader = "X-Id: 7" },
		"requests have already":                func(p *Point) { p.SessionHeader = "content-length" },
		"first turn of 500 input + 20 output":  func(p *Point) { p.PrefixTokens = 400 },
	} {
		onFakeClock(t, problem, func(t *testing.T) {
			point := talking(3, 1, 1)
			spoil(&point)
			_, err := simulate(t, sim.Config{MaxModelLen: 512}).prepare(chatOf(point))
			wantError(t, err, problem)
		})
	}
}

// cachedOf is for a server that leaves out a count of 0.
func cachedOf(request schema.Request) int { return *cmp.Or(request.CachedTokens, new(0)) }
