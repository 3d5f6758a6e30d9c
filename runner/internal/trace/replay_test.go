package trace

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestACutTakesTheBeginningOnceGapsAreCut(t *testing.T) {
	read := mustRead(t, "time_s,in,out\n0,90,11\n1,10,1\n2,20,0\n62,30,3\n63,40,4\n", Options{})
	for _, c := range []struct {
		cut            Cut
		limit, tooLong int
		want           string
	}{
		{Cut{}, 0, 0, "0s:90>11 1s:10>1 1m2s:30>3 1m3s:40>4"},
		{Cut{}, 101, 0, "0s:90>11 1s:10>1 1m2s:30>3 1m3s:40>4"},
		{Cut{MaxGap: 5 * time.Second}, 0, 0, "0s:90>11 1s:10>1 7s:30>3 8s:40>4"},
		{Cut{MaxGap: 5 * time.Second, Duration: 8 * time.Second}, 0, 0, "0s:90>11 1s:10>1 7s:30>3"},
		{Cut{Duration: 8 * time.Second, InTurn: true}, 0, 0, "0s:90>11 1s:10>1"},
		{Cut{Requests: 3}, 0, 0, "0s:90>11 1s:10>1 1m2s:30>3"},
		{Cut{Requests: 3}, 100, 1, "0s:10>1 1m1s:30>3"},
	} {
		replay := read.Replay(c.cut, c.limit)
		if got := outline(replay); got != c.want || replay.TooLong != c.tooLong || replay.Empty != 1 {
			t.Errorf("%+v within %d: got %s with %d too long and %d empty", c.cut, c.limit, got, replay.TooLong, replay.Empty)
		}
	}
}

func TestACutTakesWholeConversations(t *testing.T) {
	read := mustRead(t, "time_s,in,out,session\n0,1,1,\n1,2,1,b\n2,3,1,a\n3,4,1,c\n4,5,1,b\n", Options{})
	if got := outline(read.Replay(Cut{Conversations: 2}, 0)); got != "0s:2>1@1.1 1s:3>1@2.1 3s:5>1+2@1.2" {
		t.Error(got)
	}
}

// The first subagent ends before the parent's next request, and the second only before its last.
const withSubagents = `{"block_size":4,"requests":[
	{"t":0,"in":8,"out":1,"api_time":2,"think_time":0},
	{"t":3,"type":"subagent","duration_ms":5000,"requests":[
		{"t":0,"in":9,"out":1,"api_time":1,"think_time":0},{"t":3,"in":10,"out":1,"api_time":2,"think_time":2}]},
	{"t":4,"type":"subagent","duration_ms":null,"requests":[{"t":4,"in":11,"out":1,"api_time":20}]},
	{"t":10,"in":500,"out":1,"think_time":8},
	{"t":30,"in":13,"out":1,"think_time":28}]}`

func waitsOf(r *Replay) map[int][]string {
	waits := map[int][]string{}
	for _, request := range r.Requests {
		for _, wait := range request.After {
			awaited := "start"
			if wait.Request != Start {
				awaited = fmt.Sprint(r.Requests[wait.Request].Input)
			}
			waits[request.Input] = append(waits[request.Input], fmt.Sprintf("%s+%v", awaited, wait.Pause))
		}
	}
	return waits
}

func TestAnAgentWaitsForItsRepliesAndForSubagentsThatHadEnded(t *testing.T) {
	read := mustRead(t, withSubagents, Options{})
	want := map[int][]string{
		8: {"start+0s"}, 9: {"8+1s"}, 10: {"9+2s"}, 11: {"8+2s"}, 500: {"10+0s", "8+8s"}, 13: {"11+0s", "500+20s"},
	}
	if diff := cmp.Diff(want, waitsOf(read.Replay(Cut{}, 0))); diff != "" {
		t.Error(diff)
	}

	delete(want, 500)
	want[13] = []string{"11+0s", "10+5s", "8+10s"}
	if diff := cmp.Diff(want, waitsOf(read.Replay(Cut{MaxGap: 5 * time.Second}, 100))); diff != "" {
		t.Errorf("with pauses cut and a request skipped: %s", diff)
	}
}

func sharedLength[T comparable](a, b []T) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

type token struct{ owner, position int }

const block = 4

// randomLog also returns the prompts that its ids stand for.
func randomLog(seed uint64) (text string, prompts [][]token) {
	random := rand.New(rand.NewPCG(seed, 0))
	text = "time_s,in,out,hash_ids\n"
	for row := range 40 {
		ids := make([]int, random.IntN(6))
		for i := range ids {
			ids[i] = random.IntN(2)
		}
		tokens := make([]token, max(len(ids)*block+random.IntN(2*block)-block+1, 1))
		for at := range tokens {
			tokens[at] = token{owner: -1 - row, position: at} // past its blocks
			if at/block < len(ids) {
				tokens[at].owner = ids[at/block]
			}
		}
		prompts = append(prompts, tokens)
		text += fmt.Sprintf("%d,%d,1,%v\n", row, len(tokens), ids)
	}
	return text, prompts
}

func TestPromptsShareExactlyWhatTheirIDsDo(t *testing.T) {
	for seed := range uint64(20) {
		text, byIDs := randomLog(seed)
		const limit = 20
		replay := mustRead(t, text, Options{BlockTokens: block}).Replay(Cut{}, limit)
		byIDs = slices.DeleteFunc(byIDs, func(tokens []token) bool { return len(tokens) >= limit })

		var made [][]token
		for i, request := range replay.Requests {
			var tokens []token
			for _, piece := range replay.Prompt(i) {
				for at := piece.From; at < piece.To; at++ {
					tokens = append(tokens, token{piece.Stem, at})
				}
			}
			cached := 0
			for j, earlier := range made {
				want := sharedLength(byIDs[i], byIDs[j])
				cached = max(cached, want)
				if got := sharedLength(tokens, earlier); got != want {
					t.Fatalf("seed %d: prompts %d and %d share %d tokens, want %d", seed, j, i, got, want)
				}
			}
			if len(tokens) != len(byIDs[i]) || request.Cached != cached {
				t.Fatalf("seed %d: prompt %d has %d tokens, %d cached; want %d and %d",
					seed, i, len(tokens), request.Cached, len(byIDs[i]), cached)
			}
			made = append(made, tokens)
		}
	}
}

func TestTheHashFollowsWhatAServerCouldTellApart(t *testing.T) {
	const text = "time_s,in,out,hash_ids,session\n0,8,1,1 2,a\n1,8,1,3 4,b\n2,8,1,1 5,a\n"
	hash := func(from, to string) string {
		return mustRead(t, strings.ReplaceAll(text, from, to), Options{BlockTokens: 4}).Replay(Cut{}, 0).Hash()
	}
	original := hash("", "")
	for from, to := range map[string]string{"3 4": "x y", ",a": ",c", "0,8,1,1 2,a\n1,8,1,3 4,b": "1,8,1,3 4,b\n0,8,1,1 2,a"} {
		if hash(from, to) != original {
			t.Errorf("%q for %q changes the hash", to, from)
		}
	}
	for from, to := range map[string]string{"2,8,1": "3,8,1", "1,8,1": "1,7,1", "0,8,1": "0,8,2", "1 5": "3 5", "5,a": "5,b"} {
		if hash(from, to) == original {
			t.Errorf("%q for %q leaves the hash", to, from)
		}
	}
}

func TestSummary(t *testing.T) {
	got := mustRead(t, "time_s,in,out\n0,10,1\n0.5,20,2\n0.5,30,3\n1,40,4\n10,100,5\n", Options{}).Replay(Cut{}, 0).Summary()
	want := Summary{
		Requests: 5, Span: 10 * time.Second, LongestGap: 9 * time.Second, PeakRate: 3, Together: 2, Instants: 4,
		Input:  Lengths{Total: 200, Mean: 40, Median: 30, P99: 100, Max: 100},
		Output: Lengths{Total: 15, Mean: 3, Median: 3, P99: 5, Max: 5},
	}
	if diff := cmp.Diff(want, got); diff != "" || got.Rate() != 0.5 {
		t.Errorf("the rate is %g\n%s", got.Rate(), diff)
	}
}
