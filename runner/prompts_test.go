package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tidwall/gjson"
	"gonum.org/v1/gonum/stat"

	"perfdb/internal/plan/length"
	"perfdb/internal/sim"
	"perfdb/schema"
)

// promptsOf counts how often the server saw each prompt of a length.
func promptsOf(server *site, length int) map[string]int {
	return beginningsOf(server, length, length)
}

func beginningsOf(server *site, length, first int) map[string]int {
	seen := map[string]int{}
	for _, request := range server.Requests() {
		if len(request.Prompt) == length {
			seen[fmt.Sprint(request.Prompt[:first])]++
		}
	}
	return seen
}

func TestPromptsAreExactAndNeverRepeat(t *testing.T) {
	for _, api := range []string{schema.APICompletions, schema.APIChat} {
		for _, dataset := range []string{DatasetRandom, DatasetText} {
			onFakeClock(t, api+" "+dataset, func(t *testing.T) {
				server := simulate(t, sim.Config{Record: true})
				plan := Plan{API: api, Repeat: 2, Seed: 7, Points: []Point{closed(333, 5, 2, 10), closed(333, 5, 5, 10)}}
				plan.Points[0].Dataset, plan.Points[1].Dataset = dataset, dataset
				for range 2 {
					for _, row := range server.run(plan).Results {
						near(t, "hit rate", row.PrefixHitRate, 0, 0)
					}
				}
				if different := len(beginningsOf(server, 333, 16)); different != 80 {
					t.Errorf("%d prompts of the right length differ in their first block, want 80", different)
				}
			})
		}
	}
}

func TestSharedPrefix(t *testing.T) {
	for _, api := range []string{schema.APICompletions, schema.APIChat} {
		onFakeClock(t, api, func(t *testing.T) {
			server := simulate(t, sim.Config{Record: true})
			point := closed(1024, 4, 1, 60)
			point.PrefixTokens, point.PrefixGroups = 512, 3
			for _, row := range server.run(Plan{API: api, Repeat: 2, Points: []Point{point}}).Results {
				near(t, "hit rate", row.PrefixHitRate, 0.5*57/60, 0.001)
			}
			if groups, rests := len(beginningsOf(server, 1024, 512)), len(beginningsOf(server, 1024, 544)); groups != 6 || rests != 120 {
				t.Errorf("%d prefixes and %d prompts, want 3 and 60 in each repeat", groups, rests)
			}
		})
	}
}

func TestLengthDistributions(t *testing.T) {
	for _, length := range []length.Length{
		{Shape: ShapeNormal, Tokens: 1000, StdDev: 200},
		{Shape: ShapeLognormal, Tokens: 1000, StdDev: 200},
		{Shape: ShapeUniform, Tokens: 1000, StdDev: 200},
		{Shape: ShapeUniform, Min: 654, Max: 1346},
	} {
		g := &generator{}
		var draws []float64
		for index := range 20_000 {
			draws = append(draws, float64(length.Draw(g.random(index))))
		}
		mean, deviation := stat.MeanStdDev(draws, nil)
		near(t, length.Describe()+" mean", &mean, 1000, 0.01)
		near(t, length.Describe()+" deviation", &deviation, 200, 0.02)
		if slices.Max(draws) > float64(length.Longest()) {
			t.Errorf("%s drew %g, past its longest", length.Describe(), slices.Max(draws))
		}
	}
}

func TestTheSeedFixesLengthsWithinTheContextLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := simulate(t, sim.Config{MaxModelLen: 300})
		lengths := func(seed uint64, concurrency int) (lengths [40][2]int) {
			got := server.run(Plan{Seed: seed, API: schema.APIChat, Points: []Point{{
				Input: Length{Shape: ShapeNormal, Tokens: 250, StdDev: 60, Min: 20}, Output: Length{Shape: ShapeUniform, Min: 2, Max: 20},
				Concurrency: concurrency, Requests: 40,
			}}})
			if row := got.Results[0]; row.Warnings != nil {
				t.Fatal(row.Warnings)
			}
			for _, request := range got.Requests {
				lengths[request.Index] = [2]int{*request.InputTokens, *request.OutputTokens}
			}
			return lengths
		}
		if first := lengths(1, 1); first != lengths(1, 8) || first == lengths(2, 1) {
			t.Error("the seed alone does not decide the lengths")
		}
	})
}

func datasetPlan(t *testing.T, api, content string) Plan {
	path := filepath.Join(t.TempDir(), "mine.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Plan{API: api, Points: []Point{{Dataset: path, Concurrency: 2, Requests: 6, Warmup: new(0)}}}
}

func TestDatasetFile(t *testing.T) {
	const content = `{"prompt": "Say \"hello\" to the whole wide world, in French", "output_tokens": 9}
{"messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why is the sky blue?"}], "max_tokens": 21}`
	for _, api := range []string{schema.APICompletions, schema.APIChat} {
		onFakeClock(t, api, func(t *testing.T) {
			server := simulate(t, sim.Config{Record: true})
			row := server.run(datasetPlan(t, api, content)).Results[0]
			near(t, "output", row.MeanOutputTokens, 15, 0)
			near(t, "hit rate", row.PrefixHitRate, 0, 0)
			if row.InputTokens != nil || row.Dataset != "mine.jsonl" || row.Warnings != nil {
				t.Errorf("got %+v %q", row.Workload, row.Warnings)
			}
			var sent []string
			for _, request := range server.Requests() {
				sent = append(sent, gjson.GetBytes(request.Body, "prompt").Str+gjson.GetBytes(request.Body, "messages.0.content").Str)
			}
			wantMention(t, sent, "\nSay \"hello\" to")
			wantMention(t, sent, "\nBe brief.")

			same := server.run(datasetPlan(t, api, "\ufeff"+strings.ReplaceAll(content, "\n", "\r\n\r\n"))).Results[0]
			other := server.run(datasetPlan(t, api, strings.ReplaceAll(content, "blue", "grey"))).Results[0]
			if same.WorkloadID != row.WorkloadID || other.WorkloadID == row.WorkloadID {
				t.Error("the workload's id does not follow the file's prompts")
			}
		})
	}
}

func TestABadDatasetLineComesBeforeAnyLoad(t *testing.T) {
	for cause, line := range map[string]string{
		"not JSON":               `{"prompt": "cut off`,
		"no prompt":              `{"promt": "hello"}`,
		"past the context limit": `{"prompt": "` + strings.Repeat("and so on ", 400) + `"}`,
	} {
		onFakeClock(t, cause, func(t *testing.T) {
			server := simulate(t, sim.Config{MaxModelLen: 1024, Record: true})
			_, err := server.prepare(datasetPlan(t, "", "{\"prompt\": \"fine\"}\n\n"+line+"\n"))
			wantError(t, err, "mine.jsonl: line 3: ", cause)
			if sent := len(server.Requests()); sent != 0 {
				t.Errorf("%d requests were sent", sent)
			}
		})
	}
}
