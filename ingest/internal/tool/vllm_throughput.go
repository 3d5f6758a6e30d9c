package tool

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/internal/setup/launch"
	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

const (
	sourceVLLMThroughput = "vllm bench throughput"

	offlineWarning = "measured offline, without a server: not comparable with a server's figures"
)

var vllmThroughputJSON = JSONFormat{
	Name:    "vllm bench throughput JSON",
	Matches: func(r *jsondoc.Value) bool { return r.Has("elapsed_time", "total_num_tokens", "tokens_per_second") },
	Read:    readVLLMThroughput,
	Sparse:  true,
}

// The file's one count of tokens includes the prompts.
func readVLLMThroughput(f *File, r *jsondoc.Value) {
	row := offlineResult(sourceVLLMThroughput)
	row.Model = r.Text("model_id")
	row.DurationS = r.Number("elapsed_time")
	row.Completed = r.Count("num_requests")
	row.RequestPerS = r.Number("requests_per_second")
	row.TotalTokS = r.Number("tokens_per_second")
	extra := r.Rest()
	for name, value := range extra {
		if text, isText := value.(string); isText && name != "total_num_tokens" {
			f.label(&row, name, text)
			delete(extra, name)
		}
	}
	row.Extra = record.ExtraOf(extra)
	f.Add(nil, row)
}

func offlineResult(source string) (row schema.Result) {
	row.Source = source
	row.Warnings = []string{offlineWarning}
	return row
}

var vllmThroughputConsole = LogFormat{
	Name:   "vllm bench throughput output",
	Marker: lazy.MustCompile(`throughput: [\d.]+ requests/s, `),
	Open:   func(f *File) record.LineReader { return &throughputReader{File: f} },
}

var (
	// Before vLLM 0.6.4 the line ended with the total, and did not call it so.
	throughputLine = lazy.MustCompile(`(?i)\bThroughput:\s*([\d.]+) requests/s,\s*([\d.]+) (?:total )?tokens/s` +
		`(?:,\s*([\d.]+) output tokens/s|\W*$)`)
	tokenCountLine = lazy.MustCompile(`(?i)\bTotal num (prompt|output) tokens:\s*(\d+)`)
	engineLine     = lazy.MustCompile(`Initializing an? (?:V\d )?LLM engine (?:\(v([^)]+)\) )?with config`)
)

type throughputReader struct {
	*File
	client, engine arguments
	command        string         // as far as it is read, while its lines end in a backslash
	row            *schema.Result // until the counts below it are read
	counts         map[string]*float64
}

func (t *throughputReader) Line(_ int, text string) error {
	switch {
	case t.row != nil && containsFold(text, "total num "):
		if match := tokenCountLine.FindStringSubmatch(text); match != nil {
			t.counts[strings.ToLower(match[1])] = numberIn(match[2])
		}
	case t.command != "" || strings.Contains(text, "vllm bench throughput") ||
		strings.Contains(text, "benchmark_throughput.py"):
		t.readCommand(text)
	case strings.Contains(text, "requests/s,"):
		t.openResult(throughputLine.FindStringSubmatch(text))
	case strings.Contains(text, "Namespace(") && strings.Contains(text, "num_prompts="):
		t.closeResult()
		t.client = argumentsIn(text)
	case strings.Contains(text, "LLM engine"):
		if match := engineLine.FindStringSubmatch(text); match != nil {
			t.closeResult()
			t.engine = argumentsIn(text)
			t.engine["version"] = strings.Clone(match[1])
		}
	}
	return nil
}

// readCommand reads the command that a document gives above its result.
func (t *throughputReader) readCommand(text string) {
	line, continues := strings.CutSuffix(strings.TrimSpace(text), `\`)
	command := t.command + " " + line
	t.command = ""
	if continues && len(command) < longestCommand {
		t.command = command
	} else if flags := flagsIn(command); len(flags) > 0 {
		t.closeResult()
		t.client = flags
	}
}

func (t *throughputReader) End(int) error {
	t.closeResult()
	return nil
}

func (t *throughputReader) openResult(match []string) {
	if match == nil {
		return
	}
	t.closeResult()
	row := offlineResult(sourceVLLMThroughput)
	row.RequestPerS = numberIn(match[1])
	row.TotalTokS = numberIn(match[2])
	row.OutputTokS = numberIn(match[3])
	completeThroughput(&row.Throughput)
	t.row = &row
	t.counts = map[string]*float64{}
}

func (t *throughputReader) closeResult() {
	row := t.row
	if row == nil {
		return
	}
	row.Setup = t.setup()
	row.Dataset = t.client["dataset_name"]
	row.DurationS = ratio(sum(t.counts["prompt"], t.counts["output"]), row.TotalTokS)
	if !agree(ratio(t.counts["output"], row.DurationS), row.OutputTokS, 0.01) { // the last count was cut short
		row.DurationS = nil
		clear(t.counts)
	}
	row.Completed = requestsIn(row.DurationS, row.RequestPerS)
	if asked := t.client.count("num_prompts"); row.Completed == nil && fitsRate(asked, row) {
		row.Completed = asked
	}
	row.MeanInputTokens = ratio(t.counts["prompt"], row.Completed)
	row.MeanOutputTokens = ratio(t.counts["output"], row.Completed)
	input := t.client.count("input_len", "random_input_len")
	output := t.client.count("output_len", "random_output_len")
	if input != nil && output != nil && nominal(new(*input+*output), ratio(row.TotalTokS, row.RequestPerS)) != nil {
		row.InputTokens = input
		row.OutputTokens = output
	}
	t.Add(nil, *row)
	*t = throughputReader{File: t.File}
}

func (t *throughputReader) setup() schema.Setup {
	setup := schema.Setup{
		Model:         cmp.Or(t.engine["model"], t.client["model"]),
		EngineVersion: t.engine["version"],
		Quantization:  schema.PrecisionInName(cmp.Or(t.engine["quantization"], t.client["quantization"])),
		TP:            cmp.Or(t.engine.count("tensor_parallel_size"), t.client.count("tensor_parallel_size", "tp")),
		PP:            cmp.Or(t.engine.count("pipeline_parallel_size"), t.client.count("pipeline_parallel_size")),
		DP:            cmp.Or(t.engine.count("data_parallel_size"), t.client.count("data_parallel_size")),
	}
	backend := cmp.Or(t.client["backend"], launch.VLLM) // the tool can drive others too
	if t.engine != nil || t.client != nil && strings.HasPrefix(backend, launch.VLLM) {
		setup.Engine = launch.VLLM
	}
	return setup
}

// fitsRate reports whether a count of requests can be that of a row, whose rate has two decimals.
func fitsRate(count *int, row *schema.Result) bool {
	if count == nil || row.DurationS == nil || row.RequestPerS == nil {
		return true
	}
	return math.Abs(float64(*count) / *row.DurationS - *row.RequestPerS) <= 0.006
}

// requestsIn gives a count only where a rate of two decimals leaves no doubt about it.
func requestsIn(seconds, rate *float64) *int {
	if seconds == nil || rate == nil || *seconds >= 90 {
		return nil
	}
	return record.Rounded(new(*seconds * *rate))
}

func numberIn(text string) *float64 {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil
	}
	return record.Finite(x)
}
