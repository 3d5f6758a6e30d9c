package tool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
)

var evalscopeConsole = LogFormat{
	Name:   "evalscope output",
	Marker: lazy.MustCompile(`benchmarking summary:|[|│] (succeed requests|total / success / failed) `),
	Open:   func(f *File) record.LineReader { return &evalscopeReader{File: f, settings: arguments{}} },
}

var (
	evalscopeSetting = lazy.MustCompile(`\s"(model|url|dataset|outputs_dir|max_tokens|m(?:in|ax)_prompt_length|` +
		`multi_turn|max_turns)": "?([^"]*?)"?,?\s*$`)
	// A line of the summary's JSON, as people paste it.
	evalscopeMember = lazy.MustCompile(`^\s*"([A-Z][^"]* [^"]*)": *(-?[\d.]+),?\s*$`)
	percentileCell  = lazy.MustCompile(`^\d+%$`)
)

// The percentiles follow their summary within so many lines of other text.
const maxLinesToPercentiles = 6

// An evalscopeReader reads a summary of two columns, and the table of percentiles below it.
type evalscopeReader struct {
	*File
	settings      arguments
	block         labels
	opened        int      // the summary's first line, or 0 outside one
	headings      []string // of the percentiles, while their table lasts
	percentilesAt int      // the line of those headings, or 0
	stray         int
	pasted        bool // the summary is lines of JSON, and ends with them
	cut           bool // the last line ends inside a row
}

func (e *evalscopeReader) Line(number int, text string) error {
	if !strings.Contains(text, "|") && !strings.Contains(text, "│") {
		e.readOther(number, text)
		return nil
	}
	cells, whole := cellsBetweenBars(text)
	e.cut = !whole
	switch {
	case len(cells) < 2 || !whole:
	case len(cells) == 2:
		e.readPair(number, cells[0], cells[1])
	case e.opened == 0:
	case strings.HasPrefix(cells[0], "percentile") || cells[0] == "metric" && slices.Contains(cells, "50%"):
		e.headings = cells
		e.percentilesAt = number
	case len(cells) == len(e.headings):
		e.readPercentiles(number, cells)
	default:
		e.headings = nil
	}
	return nil
}

// cellsBetweenBars gives a row's cells in lower case, without what a logger put before them.
func cellsBetweenBars(text string) (cells []string, whole bool) {
	parts := strings.Split(strings.ReplaceAll(text, "│", "|"), "|")
	for _, part := range parts[1 : len(parts)-1] {
		cells = append(cells, strings.ToLower(strings.Join(strings.Fields(spelling.Plain(part)), " ")))
	}
	return cells, strings.TrimSpace(parts[len(parts)-1]) == "" || len(cells) > 1
}

func (e *evalscopeReader) readOther(number int, text string) {
	if e.pasted && !strings.Contains(text, `":`) {
		e.closeBlock()
	}
	if strings.Contains(text, `": `) {
		if member := evalscopeMember.FindStringSubmatch(text); member != nil {
			e.readPair(number, strings.ToLower(member[1]), strings.Clone(member[2]))
			e.pasted = true
			return
		}
		if match := evalscopeSetting.FindStringSubmatch(text); match != nil && match[2] != "null" {
			e.closeBlock()
			e.settings[strings.Clone(match[1])] = strings.Clone(match[2])
		}
	}
	if e.opened == 0 || strings.Trim(text, " \t+-=`") == "" || strings.Contains(text, "──") {
		return
	}
	e.cut = false
	e.stray++
	if e.stray > maxLinesToPercentiles {
		e.closeBlock()
	}
}

func (e *evalscopeReader) readPair(number int, label, value string) {
	if _, repeated := e.block[label]; repeated || value == "value" || e.percentilesAt > 0 {
		e.closeBlock()
	}
	if label == "" || value == "" || value[0] < '0' || value[0] > '9' { // a heading, a rule, or -1 for none
		return
	}
	if e.opened == 0 {
		e.block = labels{}
		e.opened = number
	}
	e.stray = 0
	e.block[label] = labelled{value, number}
	if counts := strings.Split(value, " / "); label == "total / success / failed" && len(counts) == 3 {
		e.block["success requests"] = labelled{counts[1], number}
		e.block["failed requests"] = labelled{counts[2], number}
	}
}

// readPercentiles takes a row for each percentile or, as later versions print them, for each metric.
func (e *evalscopeReader) readPercentiles(number int, cells []string) {
	e.stray = 0
	for i := 1; i < len(cells); i++ {
		percentile, metric := cells[0], e.headings[i]
		if !percentileCell.MatchString(percentile) {
			percentile, metric = metric, percentile
		}
		label := percentile + " " + metric
		if _, known := e.block[label]; !known && percentileCell.MatchString(percentile) {
			e.block[label] = labelled{cells[i], number}
		}
	}
}

func (e *evalscopeReader) End(number int) error {
	if e.cut && e.isSummary() {
		return cutShort(number, e.opened)
	}
	e.closeBlock()
	return nil
}

// isSummary tells evalscope's table from anyone else's of two columns.
func (e *evalscopeReader) isSummary() bool {
	has := func(label string) bool { return e.block[label].value != "" }
	return has("succeed requests") || has("total / success / failed") ||
		has("success requests") && has("req throughput (req/s)")
}

func (e *evalscopeReader) closeBlock() {
	if e.isSummary() {
		e.TableLines = append(e.TableLines, e.opened, cmp.Or(e.percentilesAt, e.opened))
		row, err := evalscopeResult(e.block, e.settings)
		if err != nil {
			e.skipResult(e.opened, fmt.Sprintf("a figure cannot be read: %v", err))
		} else {
			e.Add(nil, row)
		}
	}
	*e = evalscopeReader{File: e.File, settings: e.settings}
}
