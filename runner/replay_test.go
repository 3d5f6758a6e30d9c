package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"perfdb/internal/sim"
	"perfdb/schema"
)

func writeTrace(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Of its 1,152 prompt tokens, 128 + 256 + 192 are in earlier prompts.
const sharingTrace = `time_s,input_tokens,output_tokens,hash_ids,session
0,250,11,1 2 3 4,a
1,192,12,1 2 5,b
1.5,390,13,1 2 3 4 6 7 8,a
4,320,14,1 2 5 9 10,b
`

// replayed returns the requests that reached a server, without the runner's own short ones.
func replayed(s *site, skip int) []sim.Request {
	return slices.DeleteFunc(s.Requests()[skip:], func(r sim.Request) bool { return r.MaxTokens <= shortOutput })
}

// arrivals writes each request as time:input>output.
func arrivals(requests []sim.Request) string {
	var words []string
	for _, r := range requests {
		words = append(words, fmt.Sprintf("%v:%d>%d", r.Arrived.Sub(requests[0].Arrived), len(r.Prompt), r.MaxTokens))
	}
	return strings.Join(words, " ")
}

// A prefixCache has no limit, and counts in blocks of 16 tokens.
type prefixCache map[uint64]bool

func (c prefixCache) hits(requests []sim.Request) (each []int) {
	for _, r := range requests {
		var chain uint64
		hit := 0
		for i, token := range r.Prompt {
			chain = (chain ^ uint64(token+1)) * 0x9e3779b97f4a7c15
			chain ^= chain >> 32
			if i%16 == 15 && c[chain] {
				hit = i + 1
			} else if i%16 == 15 {
				c[chain] = true
			}
		}
		each = append(each, hit)
	}
	return each
}

func TestAReplayHasTheTracesTimesLengthsAndPrefixes(t *testing.T) {
	for _, c := range []struct{ api, dataset string }{
		{schema.APICompletions, DatasetRandom}, {schema.APIChat, DatasetRandom}, {schema.APIChat, DatasetText},
	} {
		onFakeClock(t, c.api+" "+c.dataset, func(t *testing.T) {
			s := simulate(t, sim.Config{Record: true})
			point := Point{Trace: writeTrace(t, sharingTrace), Dataset: c.dataset}
			faster := point
			faster.Speed = 4
			faster.Warmup = new(2)
			r := s.mustPrepare(Plan{API: c.api, Points: []Point{point, faster}})
			probes := len(s.Requests())
			got := mustRun(t, r)

			sent := replayed(s, probes)
			sent = sent[len(sent)-10:] // a chat route is first tried with a longer reply
			if got := arrivals(sent[:4]); got != "0s:250>11 1s:192>12 1.5s:390>13 4s:320>14" {
				t.Errorf("at its own pace: %s", got)
			}
			if got := arrivals(sent[6:]); got != "0s:250>11 250ms:192>12 375ms:390>13 1s:320>14" {
				t.Errorf("four times as fast: %s", got)
			}
			hits := prefixCache{}.hits(sent)
			want := []int{0, 128, 240, 192}
			if c.api == schema.APIChat { // a prompt ends in the template's closing, which the next turn does not have there
				want[3] = 176
			}
			if !slices.Equal(hits[:4], want) || !slices.Equal(hits[6:], want) {
				t.Errorf("an unlimited cache holds %v, want %v in each point", hits, want)
			}
			for i, row := range got.Results {
				near(t, "rate", row.Rate, float64(1+3*i), 0)
				near(t, "ideal_hit_rate", row.IdealHitRate, (128.0+240+176)/1152, 0.03)
				near(t, "prefix_hit_rate", row.PrefixHitRate, *row.IdealHitRate, 0.07)
				if len(row.Warnings) > 0 || *row.Conversations != 2 || row.LaterTurnTTFTP50 == nil {
					t.Errorf("%d conversations, and the warnings %q", *row.Conversations, row.Warnings)
				}
			}
			if a, b := got.Results[0], got.Results[1]; a.Shape().WorkloadID != b.Shape().WorkloadID {
				t.Errorf("two speeds are not one sweep over load: %v and %v", a.Options, b.Options)
			}
		})
	}
}

func TestAReplaySkipsAndCountsRowsPastTheContextLimit(t *testing.T) {
	onFakeClock(t, "", func(t *testing.T) {
		plan := planOf(Point{Trace: writeTrace(t, sharingTrace)})
		s := simulate(t, sim.Config{MaxModelLen: 334, Record: true})
		row := s.run(plan).Results[0]
		if got := arrivals(replayed(s, 0)); got != "0s:250>11 1s:192>12 4s:320>14" {
			t.Error(got)
		}
		wantMention(t, row.Warnings, "1 of the trace's 4 requests are past the context limit of 334")
		preview, err := plan.Preview()
		if err != nil || preview.Points[0].Workload.WorkloadID == row.WorkloadID {
			t.Errorf("a lighter load has the id of the whole trace: %v", err)
		}
		if err := plan.CheckSameFiles([]schema.Result{row}); err != nil {
			t.Errorf("the trace has not changed, but: %v", err)
		}
		_, err = simulate(t, sim.Config{MaxModelLen: 100}).prepare(plan)
		wantError(t, err, "every row is past the context limit")
	})
}

func TestATracesWorkloadFollowsItsContentAndNotItsPath(t *testing.T) {
	workload := func(p Point) schema.Workload {
		preview, err := planOf(p).Preview()
		if err != nil {
			t.Fatal(err)
		}
		return preview.Points[0].Workload
	}
	path := writeTrace(t, sharingTrace)
	original := workload(Point{Trace: path})
	resaved := workload(Point{Trace: writeTrace(t, strings.ReplaceAll(sharingTrace, ",", "\t")), Speed: 1})
	if diff := cmp.Diff(original, resaved); diff != "" {
		t.Error(diff)
	}
	edited := writeTrace(t, strings.Replace(sharingTrace, "1 2 5 9", "1 2 3 9", 1))
	for _, other := range []Point{{Trace: edited}, {Trace: path, Requests: 3}, {Trace: path, Speed: 2}} {
		if workload(other).WorkloadID == original.WorkloadID {
			t.Errorf("%+v has the id of the original", other)
		}
	}
	err := planOf(Point{Trace: edited}).CheckSameFiles([]schema.Result{{Workload: original}})
	wantError(t, err, edited+" has changed since the run began")
}

const agentTrace = `{"block_size":16,"requests":[
	{"t":0,"in":32,"out":9,"hash_ids":[1,2],"api_time":2},
	{"t":4,"type":"subagent","duration_ms":5000,"requests":[
		{"t":0,"in":33,"out":9,"hash_ids":[3,4],"api_time":1},{"t":3,"in":34,"out":9,"hash_ids":[3,4],"think_time":2}]},
	{"t":4,"type":"subagent","duration_ms":60000,"requests":[{"t":1,"in":35,"out":509,"hash_ids":[3,5]}]},
	{"t":10,"in":48,"out":9,"hash_ids":[1,2,6],"think_time":2}]}
`

func TestAnAgentsRequestsFollowItsReplies(t *testing.T) {
	onFakeClock(t, "subagents", func(t *testing.T) {
		s := simulate(t, sim.Config{Fixed: fixed(), Record: true}) // 9 tokens take 200 ms
		row := s.run(planOf(Point{Trace: writeTrace(t, agentTrace), Speed: 2})).Results[0]
		if got := arrivals(replayed(s, 0)); got != "0s:32>9 1.2s:33>9 1.7s:35>509 2.4s:34>9 2.6s:48>9" {
			t.Error(got)
		}
		if *row.Completed != 5 || *row.ScheduleLagP99 != 0 {
			t.Errorf("%d completed, with a lag of %g ms", *row.Completed, *row.ScheduleLagP99)
		}
	})
	onFakeClock(t, "conversations in turn", func(t *testing.T) {
		const conversation = `{"requests":[{"t":0,"in":20,"out":9},{"t":1,"in":30,"out":9,"think_time":1}]}` + "\n"
		s := simulate(t, sim.Config{Fixed: fixed(), Record: true})
		point := Point{Trace: writeTrace(t, strings.Repeat(conversation, 4)), Concurrency: 2, Requests: 6}
		row := s.run(planOf(point)).Results[0]
		want := "0s:20>9 0s:20>9 1.2s:30>9 1.2s:30>9 1.4s:20>9 2.6s:30>9"
		if got := arrivals(replayed(s, 0)); got != want || row.Rate != nil || *row.Conversations != 3 {
			t.Errorf("%s, at the rate %v", got, row.Rate)
		}
	})
}

func TestASearchFindsTheSpeedThatHoldsTheSLO(t *testing.T) {
	onFakeClock(t, "", func(t *testing.T) {
		text := "time_s,in,out\n"
		for second := range 40 {
			text += fmt.Sprintf("%d,20,10\n", second)
		}
		// One request at a time, of 100 ms, so a queue builds up past a speed of 10.
		timing := sim.Timing{Base: 10 * time.Millisecond}
		s := simulate(t, sim.Config{MaxNumSeqs: 1, Timing: timing})
		plan := planOf(Point{Trace: writeTrace(t, text), Speed: 4})
		plan.FindMax = true
		plan.SLO = mustRules(t, "ttft_p99_ms<=50")
		answers := Answers(s.run(plan).Results, plan.SLO)
		if len(answers) != 1 || answers[0].Best == nil {
			t.Fatalf("the answers are %+v", answers)
		}
		near(t, "the rate that holds", answers[0].Best.Rate, 10*40.0/39, 0.05)
	})
}

func TestASearchOverAgentsEndsWhereTheSLOBreaksOrTheTraceRunsOut(t *testing.T) {
	const conversation = `{"requests":[{"t":0,"in":20,"out":9},{"t":1,"in":30,"out":9},{"t":2,"in":40,"out":9}]}` + "\n"
	search := func(t *testing.T, config sim.Config, point Point) Answer {
		point.Trace = writeTrace(t, strings.Repeat(conversation, 6))
		plan := Plan{Points: []Point{point}, FindMax: true, SLO: mustRules(t, "ttft_p99_ms<=50")}
		answer := Answers(simulate(t, config).run(plan).Results, plan.SLO)[0]
		if answer.Best == nil {
			t.Fatal("no load holds")
		}
		return answer
	}
	onFakeClock(t, "conversations", func(t *testing.T) {
		threeAtOnce := sim.Config{MaxNumSeqs: 3, Timing: sim.Timing{Base: 10 * time.Millisecond}}
		if best := search(t, threeAtOnce, Point{Concurrency: 1}).Best; *best.Concurrency != 3 {
			t.Errorf("%d conversations hold, want 3", *best.Concurrency)
		}
	})
	onFakeClock(t, "speed", func(t *testing.T) { // the replies keep it far below its rate, which is no failure
		answer := search(t, sim.Config{}, Point{Speed: agentsTopSpeed / 2})
		if answer.Broken != nil || !strings.Contains(answer.Best.Label(), "(1024×)") {
			t.Errorf("%s holds, and %v breaks", answer.Best.Label(), answer.Broken)
		}
	})
}

func TestATraceRefusesFlagsThatItWouldIgnore(t *testing.T) {
	for want, point := range map[string]Point{
		"leave out --input-tokens":  {Trace: "log", Output: Length{Tokens: 5}},
		"leave out --prefix-tokens": {Trace: "log", PrefixTokens: 5},
		"leave out --turns":         {Trace: "log", Turns: Length{Tokens: 2}},
		"leave out --rate":          {Trace: "log", Rate: 5},
		"leave out --phase decode":  {Trace: "log", Phase: schema.PhaseDecode},
		"only be random or text":    {Trace: "log", Dataset: "prompts.jsonl"},
		"outside the limits":        {Trace: "log", Speed: 1e7},
		"give one with --trace":     {Speed: 2, Concurrency: 1},
	} {
		wantError(t, Plan{URLs: []string{"localhost:1"}, Points: []Point{point}}.Validate(), want)
	}
}

func TestSessionsWithoutBlockIDsHitTheCache(t *testing.T) {
	onFakeClock(t, "all", func(t *testing.T) {
		s := simulate(t, sim.Config{Fixed: fixed(), PromptTokensDetails: true})
		const rows = "\n0,320,8,a,0\n1,640,8,a,320\n2,640,8,a,480"
		row := s.run(planOf(Point{Trace: writeTrace(t, "time_s,in,out,session_id,cached_tokens"+rows)})).Results[0]
		near(t, "ideal", row.IdealHitRate, 0.5, 0.001)
		near(t, "hits", row.PrefixHitRate, 0.5, 0.001)
		wantNoWarning(t, row)

		cold := s.run(planOf(Point{Trace: writeTrace(t, "time_s,in,out,user,cached_tokens"+rows)}))
		wantMention(t, cold.notes, "its prompts share nothing")
		wantMention(t, cold.Results[0].Warnings, "the log had 50% of its prompt tokens cached")
	})
}
