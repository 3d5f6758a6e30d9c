package runner

import (
	"os"
	"path/filepath"
	"testing"

	"perfdb/internal/sim"
)

func publicTrace(t testing.TB, name string) string {
	folder := os.Getenv("PERFDB_CORPUS_TRACES")
	if folder == "" {
		t.Skip("set PERFDB_CORPUS_TRACES to a folder of public traces")
	}
	return filepath.Join(folder, name)
}

func TestPublicTracesArriveWhole(t *testing.T) {
	for _, c := range []struct {
		name                    string
		requests, input, output int
		hitRate                 float64
		runs                    int
	}{
		{"mooncake_conversation.jsonl", 1000, 13_732_944, 349_357, 0.216, 2},
		{"azure_2023_conv.csv", 1999, 2_209_141, 529_711, 0, 1},
		{"weka_trace_0174.json", 6, 115_836, 1776, 0.807, 1},
		{"weka_trace_0291.json", 32, 2_254_119, 19_504, 0.897, 1},
	} {
		onFakeClock(t, c.name, func(t *testing.T) {
			point := Point{Trace: publicTrace(t, c.name), Warmup: new(0)}
			s := simulate(t, sim.Config{MaxModelLen: 1 << 17, Fixed: fixed(), TokensPerChunk: 256, Record: true})
			cache := prefixCache{} // it keeps the first run's prompts, so the second hits more unless it is cold
			for range c.runs {
				r := s.mustPrepare(planOf(point))
				probes := len(s.Requests())
				mustRun(t, r)
				sent := s.Requests()[probes:]
				var input, output, hits int
				for i, hit := range cache.hits(sent) {
					input += len(sent[i].Prompt)
					output += sent[i].MaxTokens
					hits += hit
				}
				if len(sent) != c.requests || input != c.input || output != c.output {
					t.Errorf("%d requests arrived, with %d tokens in and %d out", len(sent), input, output)
				}
				near(t, "the hit rate", new(float64(hits)/float64(input)), c.hitRate, 0.005)
			}
		})
	}
}
