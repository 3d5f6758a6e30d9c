package runner

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"perfdb/internal/sim"
	"perfdb/schema"
)

// forkingTrace has prompts that extend, cut short and leave earlier ones, in rows that are out of order.
func forkingTrace() string {
	random := rand.New(rand.NewPCG(1, 1))
	prompts := [][]int{nil}
	var text strings.Builder
	for i := range 60 {
		earlier := prompts[max(len(prompts)-1-random.IntN(3), 0)]
		blocks := append([]int{}, earlier[:max(len(earlier)-random.IntN(3), 0)]...)
		for j := range random.IntN(6) {
			blocks = append(blocks, 10*i+j)
		}
		prompts = append(prompts, blocks)
		const row = `{"time_ms":%d,"input_tokens":%d,"output_tokens":%d,"hash_ids":%s}` + "\n"
		tokens := max(16*len(blocks)-8+random.IntN(20), 1)
		fmt.Fprintf(&text, row, 100*i+random.IntN(400), tokens, 5+i, strings.ReplaceAll(fmt.Sprint(blocks), " ", ", "))
	}
	return text.String()
}

// Results of one workload_id are compared across versions, so its requests may not change.
func TestAReplaySendsTheBytesThatItAlwaysHas(t *testing.T) {
	for _, c := range []struct{ api, dataset, want string }{
		{schema.APICompletions, DatasetRandom, "7333a2e7a337691e 8f730b5a55e2b13c"},
		{schema.APIChat, DatasetRandom, "038b1e16df965199 0a9aba70d9e244d9"},
		{schema.APIChat, DatasetText, "ccf316ed04393b6b 298a4269052de660"},
	} {
		onFakeClock(t, c.api+" "+c.dataset, func(t *testing.T) {
			s := simulate(t, sim.Config{Record: true})
			point := Point{Trace: writeTrace(t, forkingTrace()), Dataset: c.dataset, BlockTokens: 16}
			r := s.mustPrepare(Plan{API: c.api, Seed: 1, Points: []Point{point}})
			r.target.markers.Store(1 << 40)
			row := mustRun(t, r).Results[0]

			sent := s.Requests()
			bodies := make([][]byte, 60) // by row, since two may leave at once
			for _, request := range sent[len(sent)-len(bodies):] {
				bodies[request.MaxTokens-5] = request.Body
			}
			hash := sha256.Sum256(fmt.Appendf(nil, "%q", bodies))
			if got := fmt.Sprintf("%s %x", row.WorkloadID, hash[:8]); got != c.want {
				t.Errorf("the workload and the hash of its bodies are %s, want %s", got, c.want)
			}
		})
	}
}
