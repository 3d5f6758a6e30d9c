package tool

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

const consoleTitle = "serving benchmark result"

// servingConsole is what `vllm bench serve` and SGLang's benchmark print.
var servingConsole = LogFormat{
	Name:    "benchmark console output",
	Markers: []string{consoleTitle + " ="},
	Open:    func(f *File) record.LineReader { return &consoleReader{File: f} },
}

var (
	// The leftmost match is the whole label, whatever prefix a logger gave the line.
	consoleLine = regexp.MustCompile(`(?i)\b(backend|accept length|(?:successful|failed) requests|` +
		`max(?:imum)? reqe?uest concurrency|` +
		`request rate configured \(rps\)|traffic request rate|burstiness factor|benchmark duration \(s\)|` +
		`total (?:input|generated) tokens(?: \(retokenized\))?|request (?:throughput|goodput) \(req/s\)|` +
		`(?:peak )?(?:input|output|total) token throughput \(tok/s\)|peak concurrent requests|concurrency|` +
		`(?:mean|median|max|p[\d.]+) (?:ttft|tpot|itl|e2el|e2e latency) \(ms\))\s*:\s*(not set|[^\s\x00|<"\\]*)`)
	consoleOpening = regexp.MustCompile(`(?i)=+\s*` + consoleTitle + `\s*=+`)
	consoleClosing = regexp.MustCompile("={10,}|```|~~~|(?i:</pre>|</code>)")
	htmlBreak      = regexp.MustCompile(`(?i)<br\s*/?>`)
	placeholder    = regexp.MustCompile(`(?i)^([x.,…*#?_-]*|n/?a|tbd|nan|inf|none|not set|[{\[$].*)$`)
	clientArgument = regexp.MustCompile(`[(,] ?(\w+)=('[^']*'|[\w.]+)`)
)

// After this many lines of something else, a block is over.
const maxStrayLines = 200

type consoleReader struct {
	*File
	above     labels            // printed before the block
	arguments map[string]string // the client's, from its Namespace(…) line
	block     labels
	opened    int // the block's first line, or 0 outside one
	stray     int
	last      string // the block's latest label
}

func (c *consoleReader) Line(number int, text string) error {
	if !containsFold(text, "br>") && !containsFold(text, "br/>") && !containsFold(text, "br />") {
		return c.piece(number, text)
	}
	for _, piece := range htmlBreak.Split(text, -1) {
		if err := c.piece(number, piece); err != nil {
			return err
		}
	}
	return nil
}

func (c *consoleReader) piece(number int, text string) error {
	if containsFold(text, consoleTitle) {
		if openings := consoleOpening.FindAllString(text, 2); openings != nil {
			if len(openings) > 1 {
				c.Notef("line %d: of the results that stand side by side, only the left one was read", number)
			}
			err := c.closeBlock()
			c.block = labels{}
			c.opened = number
			c.stray = 0
			c.last = ""
			return err
		}
	}
	if c.opened == 0 {
		c.readAbove(number, text)
		return nil
	}
	if label := c.block.read(consoleLine, number, strings.ReplaceAll(text, "&nbsp;", " ")); label != "" {
		c.last = label
		c.stray = 0
		return nil
	}
	c.stray++
	if consoleClosing.MatchString(text) || c.stray > maxStrayLines {
		return c.closeBlock()
	}
	return nil
}

func (c *consoleReader) readAbove(number int, text string) {
	switch {
	case strings.Contains(text, "Namespace(") && strings.Contains(text, "num_prompts="):
		c.above, c.arguments = nil, map[string]string{}
		for _, match := range clientArgument.FindAllStringSubmatch(text, -1) {
			if match[2] != "None" {
				c.arguments[match[1]] = strings.Trim(match[2], "'")
			}
		}
	case containsFold(text, "traffic request rate"):
		c.above = labels{}
		fallthrough
	case c.above != nil &&
		(containsFold(text, "maximum request concurrency") || containsFold(text, "burstiness factor")):
		c.above.read(consoleLine, number, text)
	}
}

var (
	lastLabels     = []string{"p99 itl (ms)", "max itl (ms)", "p99 e2el (ms)"}
	wholeLastValue = regexp.MustCompile(`\.\d\d$`)
)

// End accepts a block without its closing rule only if nothing else can be missing.
func (c *consoleReader) End(number int) error {
	whole := slices.Contains(lastLabels, c.last) && wholeLastValue.MatchString(c.block[c.last].value)
	if c.opened != 0 && !whole && !c.isTemplate() {
		return record.AtLine(number, fmt.Errorf("the file ends inside the result that starts on line %d; "+
			"it was cut short, or is still being written", c.opened))
	}
	return c.closeBlock()
}

func (c *consoleReader) isTemplate() bool {
	throughput, printed := c.block["request throughput (req/s)"]
	return printed && throughput.value != "" && placeholder.MatchString(throughput.value)
}

func (c *consoleReader) closeBlock() error {
	if c.opened == 0 {
		return nil
	}
	defer func() { c.opened, c.above, c.arguments = 0, nil, nil }()
	if c.isTemplate() {
		c.NoResult("its results are placeholders")
		return nil
	}
	values := &labelReader{labels: c.block}
	for label, value := range c.above {
		if _, printed := c.block[label]; !printed {
			c.block[label] = value
		}
	}
	row := consoleResult(values)
	c.addArguments(&row)
	switch {
	case values.err != nil:
		return values.err
	case !record.HasMetric(&row) && record.ValueOr(row.Completed, 1) != 0:
		c.NoResult("its results have no figures")
	default:
		dropIfTextless(c.Add(nil, row), values.Number("total generated tokens (retokenized)"))
	}
	return nil
}

func consoleResult(v *labelReader) schema.Result {
	var row schema.Result
	row.Source = sourceVLLM
	if v.Number("total generated tokens (retokenized)") != nil || v.Text("backend") != "" {
		row.Source, row.API = sourceSGLang, apiOfBackend(v.Text("backend"))
		if strings.HasPrefix(v.Text("backend"), launch.SGLang) {
			row.Engine = launch.SGLang
		}
		record.Tag(&row, "backend", v.Text("backend"))
	}
	row.Completed = record.Rounded(v.Number("successful requests"))
	row.Failed = record.Rounded(v.Number("failed requests"))
	row.Concurrency = record.Rounded(v.Number("maximum request concurrency", "max request concurrency",
		"max reqeuest concurrency"))
	row.Rate = v.Number("traffic request rate", "request rate configured (rps)") // the first has every digit
	setBurstiness(&row, v.Number("burstiness factor"))
	row.DurationS, row.AvgActive = v.Number("benchmark duration (s)"), v.Number("concurrency")
	row.MeanInputTokens = ratio(v.Number("total input tokens"), row.Completed)
	row.MeanOutputTokens = ratio(v.Number("total generated tokens"), row.Completed)
	row.RequestPerS, row.GoodputPerS = v.Number("request throughput (req/s)"), v.Number("request goodput (req/s)")
	row.InputTokS = v.Number("input token throughput (tok/s)")
	row.OutputTokS = v.Number("output token throughput (tok/s)")
	row.TotalTokS = v.Number("total token throughput (tok/s)")
	completeThroughput(&row.Throughput)
	of := func(name string) stats {
		at := func(statistic string) string { return statistic + " " + name + " (ms)" }
		return stats{
			v.Number(at("mean")), v.Number(at("median"), at("p50")), v.Number(at("p90")), v.Number(at("p95")),
			v.Number(at("p99")),
		}
	}
	row.Latency = latencies{
		ttft: of("ttft"), tpot: of("tpot"), itl: of("itl"), e2e: of("e2el").or(of("e2e latency")),
	}.columns()
	row.Extra = record.ExtraOf(v.Rest())
	return row
}

// addArguments adds what the client's own arguments say.
func (c *consoleReader) addArguments(row *schema.Result) {
	count := func(name string) *int {
		if n, err := strconv.Atoi(c.arguments[name]); err == nil {
			return &n
		}
		return nil
	}
	row.Model, row.Dataset = c.arguments["model"], c.arguments["dataset_name"]
	row.API = cmp.Or(row.API, apiOfBackend(c.arguments["backend"]))
	if apiOfBackend(c.arguments["endpoint_type"]) == schema.APIChat {
		row.API = schema.APIChat
	}
	row.Concurrency = cmp.Or(row.Concurrency, count("max_concurrency"))
	if row.Source == sourceVLLM {
		row.Failed = cmp.Or(row.Failed, remainder(count("num_prompts"), row.Completed))
	}
	if strings.HasPrefix(row.Dataset, "random") {
		row.InputTokens = nominal(cmp.Or(count("input_len"), count("random_input_len")), row.MeanInputTokens)
		row.OutputTokens = nominal(cmp.Or(count("output_len"), count("random_output_len")), row.MeanOutputTokens)
	}
}
