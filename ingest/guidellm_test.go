package ingest

import (
	"fmt"
	"strings"
	"testing"
)

func TestOlderCSVOfGuideLLM(t *testing.T) {
	const text = `Type,Run Id,Id,Name,Start Time,Duration,Successful Requests,Successful Request latency mean,` +
		`"Successful Time to first token ms [min, 0.1, 1, 5, 10, 25, 75, 90, 95, 99, max]",Total Request latency mean,Args,Worker,Request Loader
b,r,i,constant@1.23,2025-06-07 08:09:10,30.5,37,1.5,"[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]",9,` +
		`"{""strategy"": {""type_"": ""constant"", ""rate"": 1.234}}","{""backend_model"": ""acme/Tern-8B""}",` +
		`"{""data"": ""prompt_tokens=256,output_tokens=128""}"
`
	wantRows(t, readText(text, Options{}), `model=acme/Tern-8B; started_at=2025-06-07T08:09:10Z; rate=1.234; input_tokens=256;
		completed=37; duration_s=30.5; e2e_mean_ms=1500; ttft_p95_ms=9`)
}

func TestAGuideLLMRowThatIsWiderThanItsHeader(t *testing.T) {
	file := readText(edited(t, "guidellm.csv", "55.5,[],", "55.5,[],70.5,[],"), Options{})
	wantRows(t, file, "concurrency=4")
	wantNote(t, file, "line 5: skipped a result: its cells are not under their headings")
}

func TestGuideLLMRowsThatHaveSlipped(t *testing.T) {
	// Each metric's headings, its mean for the successful requests, and for the incomplete where they have one.
	metrics := [][4]string{
		{"Request Latency", "Sec", "1.1", ""},
		{"Streaming Iterations", "Count", "101", "40"},
		{"Time to First Token", "ms", "100.5", "95.5"},
		{"Time per Output Token", "ms", "10.9", "12.1"},
		{"Inter Token Latency", "ms", "10.01", "10.02"},
		{"Server Throughput", "Requests/Sec", "4", ""},
		{"Server Throughput", "Concurrency", "4.4", "0.2"},
		{"Token Metrics", "Input Tokens", "200", "199"},
		{"Token Metrics", "Output Tokens", "101", "40"},
		{"Token Metrics", "Total Tokens", "301", "239"},
		{"Token Throughput", "Output Tokens/Sec", "404", "390"},
		{"Text Tokens", "Input", "200", "199"},
	}
	rows := []string{
		"Run Info,Run Info,Timings,Request Counts,Request Counts", "Run ID,Run Index,Duration,Successful,Incomplete", ",,Sec,,",
		"r,0,10,40,0", "r,1,10,41,3",
	}
	cells := func(mean string) string { return fmt.Sprintf(",%s,%s,0,[]", mean, mean) }
	for _, metric := range metrics {
		rows[0] += strings.Repeat(","+metric[0], 4)
		rows[1] += strings.Repeat(",Successful "+metric[1], 4)
		rows[2] += ",Mean,Median,Std Dev,Percentiles"
		rows[3] += cells(metric[2])
		rows[4] += cells(metric[2])
		if metric[3] != "" {
			rows[4] += cells(metric[3])
		}
	}
	text := strings.Join(rows, ",{},{}\n") + ",{},{}\n"
	const figures = "e2e_mean_ms=1100; ttft_p50_ms=100.5; request_per_s=4; avg_active=4.4; mean_input_tokens=200; "
	file := readText(text, Options{})
	wantRows(t, file, figures+"output_tok_s=404", figures+"completed=41; tpot_mean_ms=10.01; output_tok_s=404")

	// Here either of two cells may be the throughput.
	file = readText(strings.Replace(strings.Replace(text, cells("390"), "", 1), cells("239"), cells("390"), 1), Options{})
	wantRows(t, file, "completed=40", figures+"output_tok_s=NULL")
	wantNote(t, file, "line 5: left out the figures that are in doubt")
}

func TestGuideLLMLoadsThatOnlyTheProfileGives(t *testing.T) {
	const (
		header = "Run Info,Run Info,Run Info,Benchmark,Request Counts,Request Latency,Runtime Info\n" +
			"Run ID,Run Index,Profile,Strategy,Successful,Successful Sec,Arguments\n,,,,,Mean,\n"
		row = `r,%d,"{""kind"": ""concurrent"", ""streams"": [2, 6]}",concurrent,9,1.5,` +
			`"{""spec"": {""data"": [{""prompt_tokens"": 300, ""tool_call_turns"": 2, ""turns"": 5}]}}"` + "\n"
	)
	file := readText(header+fmt.Sprintf(row, 0)+fmt.Sprintf(row, 1)+fmt.Sprintf(row, 2), Options{})
	wantRows(t, file, "concurrency=2; input_tokens=300; workload_options.turns=5", "concurrency=6", "concurrency=NULL")
	wantNote(t, file, "line 6: the file does not give the load")
}
