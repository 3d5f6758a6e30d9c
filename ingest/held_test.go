package ingest

import (
	"fmt"
	"testing"
)

func TestHeldBackTimingsAreNotImported(t *testing.T) {
	const untimed = "ttft_p50_ms=NULL; tpot_p50_ms=NULL; tpot_mean_ms=NULL; itl_p50_ms=NULL; user_tok_s=NULL; " +
		"output_tok_s=400; e2e_p50_ms=2030; status=ok; warnings~buffering"
	const timed = "ttft_p50_ms=50; tpot_p50_ms=20; user_tok_s=50; warnings=NULL"
	for name, test := range map[string]struct {
		ttft, tpot, itl, itlP99 float64
		retokenized             int
		want                    string
	}{
		"one chunk a reply":        {2030, 0, 0, 0, 2000, untimed},
		"read from a buffer":       {2020, 0.1, 0.09, 0.3, 2000, untimed},
		"bursts of twenty":         {420, 16.2, 0.01, 400, 2000, untimed},
		"no text":                  {0, 20.5, 0, 0, 0, untimed},
		"no text in most":          {0, 20.5, 20, 22, 300, untimed},
		"plain":                    {50, 20, 20, 25, 2000, timed},
		"several tokens a chunk":   {50, 20, 60, 75, 2000, timed},
		"a gap a speculated token": {50, 20, 0.01, 80, 2000, timed},
	} {
		t.Run(name, func(t *testing.T) {
			line := fmt.Sprintf(`{"completed":20,"duration":5,"total_output_tokens":2000,"output_throughput":400,
				"total_output_tokens_retokenized":%d,"median_e2e_latency_ms":2030,
				"mean_ttft_ms":%g,"median_ttft_ms":%g,"mean_tpot_ms":%g,"median_tpot_ms":%g,
				"mean_itl_ms":%[4]g,"median_itl_ms":%[6]g,"p99_itl_ms":%g}`,
				test.retokenized, test.ttft+float64(min(test.retokenized, 1)), test.ttft, test.tpot+0.3, test.tpot, test.itl, test.itlP99)
			wantRows(t, readText(line, Options{}), test.want)
		})
	}
}

func TestHeldBackTimingsInAConsoleBlock(t *testing.T) {
	const block = `======= Serving Benchmark Result =======
Successful requests:                     10
Total generated tokens:                  800
Total generated tokens (retokenized):    %d
Output token throughput (tok/s):         75.00
Mean TPOT (ms):                          2.50
Median TPOT (ms):                        %s
========================================
`
	for _, text := range []string{fmt.Sprintf(block, 790, "-0.00"), fmt.Sprintf(block, 0, "2.50")} {
		wantRows(t, readText(text, Options{}), "tpot_p50_ms=NULL; tpot_mean_ms=NULL; output_tok_s=75; warnings~buffering")
	}
}
