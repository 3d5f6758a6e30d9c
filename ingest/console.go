package ingest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

const consoleTitle = "serving benchmark result"

// servingConsole is what `vllm bench serve` and SGLang's benchmark print.
var servingConsole = logFormat{
	name:   "benchmark console output",
	marker: consoleTitle + " =",
	open:   func(d *draft) lineReader { return &consoleReader{draft: d} },
}

var (
	// The leftmost match is the whole label, whatever prefix a logger gave the line.
	consoleLine = regexp.MustCompile(`(?i)\b(backend|(?:successful|failed) requests|max(?:imum)? reqe?uest concurrency|` +
		`request rate configured \(rps\)|traffic request rate|burstiness factor|benchmark duration \(s\)|accept length|` +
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
	*draft
	above     labels            // printed before the block
	arguments map[string]string // the client's, from its Namespace(…) line
	block     labels
	opened    int // the block's first line, or 0 outside one
	stray     int
	last      string // the block's latest label
}

func (c *consoleReader) line(number int, text string) error {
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
				c.notef("line %d: of the results that stand side by side, only the left one was read", number)
			}
			err := c.closeBlock()
			c.block, c.opened, c.stray, c.last = labels{}, number, 0, ""
			return err
		}
	}
	if c.opened == 0 {
		c.readAbove(number, text)
		return nil
	}
	if label := c.block.read(consoleLine, number, strings.ReplaceAll(text, "&nbsp;", " ")); label != "" {
		c.last, c.stray = label, 0
	} else if c.stray++; consoleClosing.MatchString(text) || c.stray > maxStrayLines {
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
	case c.above != nil && (containsFold(text, "maximum request concurrency") || containsFold(text, "burstiness factor")):
		c.above.read(consoleLine, number, text)
	}
}

var (
	lastLabels     = []string{"p99 itl (ms)", "max itl (ms)", "p99 e2el (ms)"}
	wholeLastValue = regexp.MustCompile(`\.\d\d$`)
)

// end accepts a block without its closing rule only if nothing else can be missing.
func (c *consoleReader) end(number int) error {
	whole := slices.Contains(lastLabels, c.last) && wholeLastValue.MatchString(c.block[c.last].value)
	if c.opened != 0 && !whole && !c.isTemplate() {
		return atLine(number, fmt.Errorf("the file ends inside the result that starts on line %d; it was cut short, or is still being written", c.opened))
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
		c.nothing = "its results are placeholders"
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
	case !hasMetric(&row) && valueOr(row.Completed, 1) != 0:
		c.nothing = "its results have no figures"
	default:
		c.add(nil, row)
	}
	return nil
}

func consoleResult(v *labelReader) schema.Result {
	var row schema.Result
	row.Source = sourceVLLM
	if v.number("total generated tokens (retokenized)") != nil || v.text("backend") != "" {
		row.Source, row.API = sourceSGLang, apiOfBackend(v.text("backend"))
		if strings.HasPrefix(v.text("backend"), launch.SGLang) {
			row.Engine = launch.SGLang
		}
		tag(&row, "backend", v.text("backend"))
	}
	row.Completed, row.Failed = rounded(v.number("successful requests")), rounded(v.number("failed requests"))
	row.Concurrency = rounded(v.number("maximum request concurrency", "max request concurrency", "max reqeuest concurrency"))
	row.Rate = v.number("traffic request rate", "request rate configured (rps)") // the first has every digit
	setBurstiness(&row, v.number("burstiness factor"))
	row.DurationS, row.AvgActive = v.number("benchmark duration (s)"), v.number("concurrency")
	row.MeanInputTokens = ratio(v.number("total input tokens"), row.Completed)
	row.MeanOutputTokens = ratio(v.number("total generated tokens"), row.Completed)
	row.RequestPerS, row.GoodputPerS = v.number("request throughput (req/s)"), v.number("request goodput (req/s)")
	row.InputTokS, row.OutputTokS = v.number("input token throughput (tok/s)"), v.number("output token throughput (tok/s)")
	row.TotalTokS = v.number("total token throughput (tok/s)")
	completeThroughput(&row.Throughput)
	of := func(name string) stats {
		at := func(statistic string) string { return statistic + " " + name + " (ms)" }
		return stats{v.number(at("mean")), v.number(at("median"), at("p50")), v.number(at("p90")), v.number(at("p95")), v.number(at("p99"))}
	}
	row.Latency = latencies{ttft: of("ttft"), tpot: of("tpot"), itl: of("itl"), e2e: of("e2el").or(of("e2e latency"))}.columns()
	row.Extra = extraOf(v.rest())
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
