package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"perfdb/internal/sim"
	"perfdb/schema"
)

// offeredByBoth returns what one recording server got from AIPerf, and then from perfdb.
func offeredByBoth(t *testing.T, flags string, point Point) (theirs, ours []sim.Request) {
	peers := os.Getenv("PERFDB_PEERS")
	if peers == "" {
		t.Skip("set PERFDB_PEERS to the folder that holds the other tools")
	}
	server, err := sim.Listen(sim.AnyPort, sim.Config{Record: true, Fixed: &sim.Fixed{TTFT: 10 * time.Millisecond}})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()

	engines := cmp.Or(os.Getenv("PERFDB_ENGINES"), os.ExpandEnv("$HOME/.cache/perfdb-engines"))
	args := []string{"profile", "--url", server.URL, "--tokenizer", filepath.Join(engines, "tiny")}
	args = append(args, strings.Fields(`--model sim-model --endpoint-type chat --streaming --extra-inputs ignore_eos:true
		--workers-max 1 --record-processors 1 --no-gpu-telemetry --no-server-metrics --ui-type none `+flags)...)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, filepath.Join(peers, "aiperf", "bin", "aiperf"), args...)
	command.Dir = t.TempDir()
	command.WaitDelay = 10 * time.Second
	command.Env = append(os.Environ(), "DO_NOT_TRACK=1", "HF_HUB_DISABLE_TELEMETRY=1", "OTEL_SDK_DISABLED=true",
		"AWS_EC2_METADATA_DISABLED=true", "NO_GCE_CHECK=true", "WANDB_MODE=disabled", "MLFLOW_DISABLE_TELEMETRY=true")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	theirs = server.Requests()

	point.Warmup = new(0)
	r, err := Prepare(t.Context(), Plan{URLs: []string{server.URL}, API: schema.APIChat, Points: []Point{point}})
	if err != nil {
		t.Fatal(err)
	}
	mustRun(t, r)
	return theirs, server.Requests()[len(server.Requests())-len(theirs):]
}

func messagesOf(r sim.Request) []gjson.Result { return gjson.GetBytes(r.Body, "messages").Array() }

// Weka traces are not compared. There AIPerf also looks for parallel chains in the
// block ids, whereas perfdb plays each agent as one chain of requests.
func TestAIPerfReplaysATraceAsPerfdbDoes(t *testing.T) {
	t.Parallel()
	text := ""
	for i, ids := range []string{"1,2", "1,3,4", "5", "1,2,6,7", "1,3,4,8", "5,9"} {
		const row = `{"timestamp":%d,"input_length":%d,"output_length":%d,"hash_ids":[%s]}` + "\n"
		text += fmt.Sprintf(row, 500*i, 512*(1+strings.Count(ids, ",")), 10+i, ids)
	}
	path := filepath.Join(t.TempDir(), "trace.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	theirs, ours := offeredByBoth(t, "--custom-dataset-type mooncake_trace --fixed-schedule --input-file "+path, Point{Trace: path})

	// The tools count with different tokenizers, so each prompt is held to its share of all.
	for tool, requests := range map[string][]sim.Request{"AIPerf": theirs, "perfdb": ours} {
		t.Logf("%s: %s", tool, arrivals(requests))
		slices.SortFunc(requests, func(a, b sim.Request) int { return a.MaxTokens - b.MaxTokens })
		if len(requests) != 6 {
			t.Fatalf("%s sent %d requests", tool, len(requests))
		}
		total := 0
		for _, r := range requests {
			total += len(r.Prompt)
		}
		hits := prefixCache{}.hits(requests)
		t.Logf("%s: %v of %d tokens could be cached", tool, hits, total)
		for i, r := range requests {
			blocks := func(tokens int) int { return (16*tokens + total/2) / total }
			got := fmt.Sprint(blocks(len(r.Prompt)), blocks(hits[i]), r.MaxTokens, len(messagesOf(r)))
			if want := fmt.Sprint([]int{2, 3, 1, 4, 4, 2}[i], []int{0, 1, 0, 2, 3, 1}[i], 10+i, 1); got != want {
				t.Errorf("%s, request %d: its blocks, shared blocks, output and messages are %s, want %s", tool, i, got, want)
			}
		}
	}
}

func TestAIPerfPlaysConversationsAsPerfdbDoes(t *testing.T) {
	t.Parallel()
	const think = 300 * time.Millisecond
	theirs, ours := offeredByBoth(t,
		`--conversation-num 4 --conversation-turn-mean 3 --conversation-turn-stddev 0 --conversation-turn-delay-mean 300
		--shared-system-prompt-length 256 --isl 128 --osl 32 --concurrency 2 --session-header X-Session-ID`,
		Point{
			Conversations: 4, Turns: Length{Tokens: 3}, ThinkTime: Length{Tokens: int(think.Milliseconds())},
			PrefixTokens: 256, Input: Length{Tokens: 128}, Output: Length{Tokens: 32},
			Concurrency: 2, SessionHeader: "X-Session-ID",
		})
	for tool, requests := range map[string][]sim.Request{"AIPerf": theirs, "perfdb": ours} {
		t.Logf("%s: %s", tool, arrivals(requests))
		t.Logf("%s: %v could be cached", tool, prefixCache{}.hits(requests))
		conversations := map[string][]sim.Request{}
		inProgress, most := 0, 0
		for _, r := range requests {
			id := r.Header.Get("X-Session-ID")
			conversations[id] = append(conversations[id], r)
			switch len(conversations[id]) {
			case 1:
				inProgress++
			case 3:
				inProgress--
			}
			most = max(most, inProgress)
		}
		if len(requests) != 12 || len(conversations) != 4 || most != 2 {
			t.Errorf("%s sent %d requests in %d conversations, %d at once", tool, len(requests), len(conversations), most)
		}
		for _, turns := range conversations {
			checkTurns(t, tool, turns, messagesOf(requests[0])[0].Raw, think)
		}
	}
}

func checkTurns(t *testing.T, tool string, turns []sim.Request, system string, think time.Duration) {
	for i, r := range turns {
		want := `["system","user"` + strings.Repeat(`,"assistant","user"`, i) + "]"
		if got := gjson.GetBytes(r.Body, "messages.#.role").Raw; got != want || r.MaxTokens != 32 {
			t.Fatalf("%s, turn %d: %s, for %d tokens", tool, i+1, got, r.MaxTokens)
		}
		if messagesOf(r)[0].Raw != system {
			t.Errorf("%s has several system prompts", tool)
		}
		if i == 0 {
			continue
		}
		before := turns[i-1]
		reply := messagesOf(r)[2*i].Get("content").Str
		if !slices.Equal(r.Prompt[:len(before.Prompt)], before.Prompt) || len(strings.Fields(reply)) != 32 {
			t.Errorf("%s, turn %d: it does not hold the turn before and its reply", tool, i+1)
		}
		if pause := r.Arrived.Sub(before.Arrived); pause < think {
			t.Errorf("%s, turn %d: it came after %v", tool, i+1, pause)
		}
	}
}
