package main

import (
	"fmt"
	"strings"
	"testing"

	"perfdb/internal/sim"
)

// twoChats has 2,560 prompt tokens, of which half are in earlier prompts.
const twoChats = `timestamp,input_tokens,output_tokens,hash_ids,session_id
0,512,4,1 2 3 4,a
1000,512,4,1 2 5 6,b
2000,768,4,1 2 3 4 7 8,a
3000,768,4,1 2 5 6 9 10,b
`

func TestATraceIsDescribedReplayedComparedAndGated(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.serve(sim.Config{})
	b.write("monday.csv", twoChats)
	b.write("copy.txt", strings.ReplaceAll(twoChats, ",", ";"))
	b.write("other.csv", strings.Replace(twoChats, "9 10", "7 8", 1)+"3000,9,4,,c\n")
	b.exits(1, "run --url $URL --trace $DIR/monday.csv", "3000 seconds or 3000 milliseconds", "--time-unit")
	b.exits(0, "run --trace $DIR/monday.csv --time-unit ms --dry-run",
		"4 requests in 2 conversations over 3", "ideal hit rate is 50.0%", "2,560")

	for name, file := range map[string]string{"before": "monday.csv", "after": "copy.txt", "other": "other.csv"} {
		b.exits(0, fmt.Sprintf("run --url $URL --name %s --trace $DIR/%s --time-unit ms --speed 150,300", name, file))
	}
	b.holds(`select rate, count(distinct workload_id), min(completed), min(ideal_hit_rate)
		from results where name <> 'other' group by 1 order by 1`, "200,1,4,0.5 400,1,4,0.5")
	b.exits(0, "compare before after", "(150×)", "(300×)")
	b.exits(1, "compare before other", "no workload in common", "trace_hash")
	b.exits(exitGateFailed, "check after --require ttft_p50_ms'<='0.001")
}

func TestResumeRefusesATraceThatHasChanged(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.choosePort()
	b.write("log.csv", twoChats)
	const start = ` --start "test -e $DIR/mended || exit 1; ` + simServer + `"`
	b.exits(1, "run --url $URL --name night --trace $DIR/log.csv --time-unit us"+start, "--resume")
	b.write("mended", "")

	b.write("log.csv", strings.Replace(twoChats, "768", "760", 1))
	b.exits(1, "run --resume night"+start, "log.csv has changed since the run began")
	b.write("log.csv", twoChats)
	b.exits(0, "run --resume night"+start)
	b.holds("select status, completed from results", "ok,4")
}

func TestRealVLLMCachesWhatATraceShares(t *testing.T) {
	b := newVLLMBench(t)
	b.write("log.csv", twoChats)
	b.logged(0, `run --url $URL --api chat --trace $DIR/log.csv --time-unit ms --speed 1,2 --concurrency 1
		--start "`+vllmServer+`--block-size 32 --enable-prefix-caching"`)
	b.requireNoSurvivors()
	// A second point that was not cold would hit nearly always.
	b.holds("select completed, mean_input_tokens::int, ideal_hit_rate, abs(prefix_hit_rate - 0.5) < 0.05 from results",
		"4,640,0.5,true 4,640,0.5,true")
}
