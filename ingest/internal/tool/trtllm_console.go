package tool

import (
	"fmt"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

var trtllmConsole = LogFormat{
	Name:   "trtllm-bench output",
	Marker: lazy.MustCompile(`world \+ runtime information|throughput \(tokens/sec\):`),
	Open:   func(f *File) record.LineReader { return &trtllmReader{File: f} },
}

var (
	// A report has one title of each group at most, in this order.
	trtllmTitle = lazy.MustCompile(`(?i)\b(?:(engine details|(?:pytorch|_?autodeploy) backend)|` +
		`(request details|world \+ runtime information)|((?:performance|general) overview))\W*$`)
	trtllmLine = lazy.MustCompile(`(?i)(\[(?:ttft|tpot|latency)\] \w+|\b(?:model|tensorrt.llm version|` +
		`kv cache dtype|quantization|[tpe]p size|max runtime (?:batch size|tokens)|number of (?:concurrent )?requests|` +
		`average (?:in|out)put length \(tokens\)|request throughput \(req/sec\)|total latency \((?:ms|seconds)\)|` +
		`(?:(?:total|generation|per user|per gpu) )?(?:token|output) throughput \(tokens/sec\)|` +
		`average (?:request latency|inter-token latency|time-to-first-token|time-per-output-token)(?: \[\w+\])? \(ms\)))` +
		` ?: ?(\S*)`)
	concurrencyFlag = lazy.MustCompile(`--concurrency[ =](\d+)`)
	fourDecimals    = lazy.MustCompile(`\.\d{4}$`)
)

const trtllmRequestRate = "request throughput (req/sec)"

// Between a report's parts stand only rules and figures that are not read.
const maxLinesWithinReport = 40

type trtllmReader struct {
	*File
	nextCap     *float64 // the --concurrency of the latest command that the log shows
	cap         *float64 // and that of the command before the block
	block       labels
	opened      int // the block's first line, or 0 outside one
	hasOverview bool
	stray       int
	last        string // the block's latest label
}

func (t *trtllmReader) Line(number int, text string) error {
	if strings.Contains(text, "--concurrency") {
		if match := concurrencyFlag.FindStringSubmatch(text); match != nil {
			t.nextCap = numberIn(match[1])
		}
	}
	if mayBeTRTLLMTitle(text) {
		if title := trtllmTitle.FindStringSubmatch(text); title != nil {
			t.openSection(number, title[1] != "", title[3] != "")
			return nil
		}
	}
	if t.opened == 0 && strings.Contains(text, "Throughput (req/sec)") { // pasted without its titles
		t.openSection(number, false, true)
	}
	if t.opened == 0 {
		return nil
	}
	t.stray++
	switch label := t.block.read(trtllmLine, number, strings.Join(strings.Fields(text), " ")); {
	case label != "" && t.block[label].line != number && strings.Contains(label, "throughput"):
		t.closeBlock() // the next result, pasted without its titles
		t.openSection(number, false, true)
		return t.Line(number, text)
	case label != "":
		t.last = label
		t.stray = 0
	case t.stray > maxLinesWithinReport || strings.Contains(text, "```"):
		t.closeBlock()
	}
	return nil
}

// mayBeTRTLLMTitle spares most lines of a log the pattern.
func mayBeTRTLLMTitle(text string) bool {
	return strings.Contains(text, "OVERVIEW") || strings.Contains(text, "DETAILS") ||
		strings.Contains(text, "BACKEND") || strings.Contains(text, "INFORMATION")
}

func (t *trtllmReader) openSection(number int, isFirst, isOverview bool) {
	if isFirst || t.hasOverview {
		t.closeBlock()
	}
	if t.opened == 0 {
		t.block = labels{}
		t.opened = number
		t.cap = t.nextCap
		t.nextCap = nil
	}
	t.hasOverview = isOverview
	t.stray = 0
}

func (t *trtllmReader) End(number int) error {
	last := t.block[t.last]
	inFigure := t.hasOverview && last.line == number && !fourDecimals.MatchString(last.value)
	beforeFigures := t.block["max runtime tokens"].value != "" && t.block[trtllmRequestRate].value == ""
	if t.opened != 0 && (inFigure && t.block[trtllmRequestRate].line != 0 || beforeFigures) {
		return cutShort(number, t.opened)
	}
	t.closeBlock()
	return nil
}

func (t *trtllmReader) closeBlock() {
	opened := t.opened
	t.opened = 0
	t.hasOverview = false
	if opened == 0 || !t.hasFigures() {
		return
	}
	values := &labelReader{labels: t.block}
	row := trtllmResult(values)
	row.Extra = record.ExtraOf(values.Rest())
	// A command in a document need not be the one that gave the result below it.
	if filled := record.ValueOr(ratio(row.AvgActive, t.cap), 0); filled > 0.6 && filled <= 1 {
		row.Concurrency = record.Rounded(t.cap)
	}
	switch {
	case values.err != nil:
		t.skipResult(opened, fmt.Sprintf("a figure cannot be read: %v", values.err))
	case !record.HasMetric(&row):
		t.skipResult(opened, "its results are placeholders")
	default:
		t.addOnce(row)
	}
}

func (t *trtllmReader) hasFigures() bool {
	has := func(label string) bool { return t.block[label].line != 0 }
	return has(trtllmRequestRate) && (has("total output throughput (tokens/sec)") ||
		has("token throughput (tokens/sec)") || has("total token throughput (tokens/sec)"))
}

// addOnce keeps the fuller of a report and the excerpt that a document quotes just before or after it.
func (t *trtllmReader) addOnce(row schema.Result) {
	if len(t.Runs) > 0 {
		last := t.Runs[len(t.Runs)-1].Rows[0]
		same := agree(last.RequestPerS, row.RequestPerS, 0) && agree(last.OutputTokS, row.OutputTokS, 0)
		if same && row.Completed == nil {
			return
		}
		if same && last.Completed == nil {
			t.Runs = t.Runs[:len(t.Runs)-1]
		}
	}
	t.addTRTLLM(row)
}
