package tool

import (
	"slices"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

const consoleTitle = "benchmark result"

// servingConsole is what `vllm bench serve` and SGLang's benchmark print.
var servingConsole = LogFormat{
	Name:   "benchmark console output",
	Marker: lazy.MustCompile(`(serving|multi-turn) ` + consoleTitle + ` =`),
	Open:   func(f *File) record.LineReader { return &consoleReader{File: f} },
}

var (
	// The leftmost match is the whole label, whatever prefix a logger gave the line.
	consoleLine = lazy.MustCompile(`(?i)\b(backend|accept length|(?:successful|failed) requests|` +
		`max(?:imum)? reqe?uest concurrency|` +
		`request rate configured \(rps\)|traffic request rate|burstiness factor|benchmark duration \(s\)|` +
		`total (?:input|generated) tokens(?: \(retokenized\))?|request (?:throughput|goodput) \(req/s\)|` +
		`(?:peak )?(?:input|output|total) token throughput \(tok/s\)|peak concurrent requests|concurrency|` +
		`conversations completed/total|turns per conversation \(configured\)|avg turns completed|` +
		`inter-turn delay \(ms\)|` +
		`(?:mean|median|max|p[\d.]+) (?:ttft|tpot|itl|e2el|e2e latency) \(ms\))\s*:\s*(not set|[^\s\x00|<"\\]*)`)
	consoleOpening   = lazy.MustCompile(`(?i)=+\s*(serving|multi-turn) ` + consoleTitle + `\s*=+`)
	consoleClosing   = lazy.MustCompile("={10,}|```|~~~|(?i:</pre>|</code>)")
	htmlBreak        = lazy.MustCompile(`(?i)<br\s*/?>`)
	placeholder      = lazy.MustCompile(`(?i)^([x.,…*#?_-]*|n/?a|tbd|nan|inf|none|not set|[{\[$].*)$`)
	turnTitle        = lazy.MustCompile(`-- Turn (\d+) \(`)
	steadyTitle      = lazy.MustCompile(`(?i)=\s*steady-state (metrics|result)\s*=`)
	loggedBurstiness = lazy.MustCompile(`starting main benchmark run .*\bburstiness=([\d.]+)`)
)

// After this many lines of something else, a block is over.
const maxStrayLines = 200

// A preamble is what a client prints before its result.
type preamble struct {
	labels     labels
	arguments  arguments // from Namespace(…)
	traffic    arguments // from TrafficArgs(…), as SGLang 1.0 calls them
	burstiness *float64  // from the log of vLLM's Rust client
}

type consoleReader struct {
	*File
	above  preamble
	block  labels
	turns  labels      // of a multi-turn block, each turn's own, as "turn 2 median ttft (ms)"
	turn   string      // the number of the turn at hand
	steady *record.Run // whose steady state is being printed
	opened int         // the block's first line, or 0 outside one
	stray  int
	last   string // the block's latest label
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
			c.turns = labels{}
			c.turn = ""
			c.steady = nil
			return err
		}
	}
	if c.opened == 0 {
		c.readSteadyState(text)
		c.above.read(number, text)
		return nil
	}
	if c.readTurn(number, text) {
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

func (p *preamble) read(number int, text string) {
	switch {
	case strings.Contains(text, "Namespace(") && strings.Contains(text, "num_prompts="):
		*p = preamble{arguments: argumentsIn(text)}
	case strings.Contains(text, "TrafficArgs("):
		*p = preamble{traffic: argumentsIn(text)}
	case strings.Contains(text, "starting main benchmark run"):
		if match := loggedBurstiness.FindStringSubmatch(text); match != nil {
			p.burstiness = numberIn(match[1])
		}
	case containsFold(text, "traffic request rate"):
		p.labels = labels{}
		fallthrough
	case p.labels != nil &&
		(containsFold(text, "maximum request concurrency") || containsFold(text, "burstiness factor")):
		p.labels.read(consoleLine, number, text)
	}
}

var (
	lastLabels     = []string{"p99 itl (ms)", "max itl (ms)", "p99 e2el (ms)"}
	wholeLastValue = lazy.MustCompile(`\.\d\d$`)
)

// End accepts a block without its closing rule only if nothing else can be missing.
func (c *consoleReader) End(number int) error {
	whole := slices.Contains(lastLabels, c.last) && wholeLastValue.MatchString(c.block[c.last].value)
	if c.opened != 0 && !whole && !c.isTemplate() {
		return cutShort(number, c.opened)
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
	defer func() { c.opened, c.above = 0, preamble{} }()
	if c.isTemplate() {
		c.skipResult(c.opened, "its results are placeholders")
		return nil
	}
	values := &labelReader{labels: c.block}
	for label, value := range c.above.labels {
		if _, printed := c.block[label]; !printed {
			c.block[label] = value
		}
	}
	row := consoleResult(values)
	c.above.arguments.describeLoad(&row)
	turns := c.describeRest(&row, values)
	switch {
	case values.err != nil:
		return values.err
	case !record.HasMetric(&row) && record.ValueOr(row.Completed, 1) != 0:
		c.skipResult(c.opened, "its results have no figures")
	default:
		run := c.Add(nil, row)
		run.Lengths = turns.lengths()
		run.Amend(c.above.amend)
		dropIfTextless(run, values.Number("total generated tokens (retokenized)"))
	}
	return nil
}

// describeRest fills extra and, for conversations, what is theirs.
func (c *consoleReader) describeRest(row *schema.Result, values *labelReader) (turns conversations) {
	if values.Text("conversations completed/total") == "" {
		row.Extra = record.ExtraOf(values.Rest())
		return turns
	}
	turns = printedConversations(values, &labelReader{labels: c.turns})
	extra := values.Rest()
	turns.describe(row, extra)
	row.AvgActive = nil // here "Concurrency" is the cap
	row.Extra = record.ExtraOf(extra)
	return turns
}

// amend adds what was first read after run ids were fixed.
func (p preamble) amend(row *schema.Result) {
	if p.traffic != nil {
		p.traffic.describeLoad(row)
	}
	setBurstiness(row, p.burstiness)
}

// readTurn takes the lines of a single turn, whose labels are those of the whole.
func (c *consoleReader) readTurn(number int, text string) bool {
	if match := turnTitle.FindStringSubmatch(text); match != nil {
		c.turn = match[1]
	}
	line := labels{}
	if c.turn == "" || line.read(consoleLine, number, text) == "" {
		return false
	}
	for label, value := range line {
		c.turns["turn "+c.turn+" "+label] = value
	}
	c.stray = 0
	c.last = ""
	return true
}

// readSteadyState reads the block that follows a result, for the time of its full concurrency.
func (c *consoleReader) readSteadyState(text string) {
	if len(c.Runs) > 0 && strings.Contains(text, "Steady-State") && steadyTitle.MatchString(text) {
		c.steady = c.Runs[len(c.Runs)-1]
	}
	if c.steady == nil {
		return
	}
	line := labels{}
	if label := line.read(consoleLine, 0, text); label == "output token throughput (tok/s)" {
		setSteadyRate(c.steady, record.Positive(numberIn(line[label].value)))
		c.steady = nil
	}
}
