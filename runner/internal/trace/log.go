package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"perfdb/internal/text/spelling"
)

// A log is the rows of a trace whose requests leave at fixed times, still as text.
// How a time or a number is to be read depends on all of them.
type log struct {
	kind    string // plainCSV or plainJSON
	layout  layout
	numbers spelling.NumberStyle
	rows    []row
	blocks  blockLists
}

type row struct {
	line   int
	cells  [fields]string
	ranks  [fields]uint8 // of the cells' headings
	blocks blockList     // in place of its cell
}

func (l *log) add(r row) error {
	if len(l.rows) == maxRequests {
		return errTooManyRequests
	}
	r.blocks = l.blocks.add(r.cells[fieldBlocks])
	r.cells[fieldBlocks] = ""
	l.rows = append(l.rows, r)
	return nil
}

// cellError quotes only what looks like a number or a date, since a cell may hold a prompt.
func (l *log) cellError(r *row, f field, err error) error {
	const longestQuoted = 40
	cell := r.cells[f]
	title := l.layout[f].title
	switch {
	case spelling.IsBlank(cell):
		return atLine(r.line, fmt.Errorf("%s has no value; give it one, or remove the row", title))
	case len(cell) > longestQuoted || !strings.ContainsAny(cell, "0123456789"),
		f != fieldTime && strings.ContainsFunc(cell, unicode.IsLetter):
		return atLine(r.line, fmt.Errorf("%s %w", title, err))
	}
	return atLine(r.line, fmt.Errorf("%s %q %w", title, cell, err))
}

func (l *log) trace(options Options) (*Trace, error) {
	if len(l.rows) == 0 {
		return nil, errNoRequests
	}
	format := l.layout.format(l.kind)
	l.joinDates()
	l.learnNumbers(options.Decimal)
	requests, err := l.lengths()
	if err != nil {
		return nil, err
	}
	times, err := l.times(format, options)
	if err != nil {
		return nil, err
	}
	t := &Trace{Format: format.name, requests: make([]Request, 0, len(requests)), stems: make([]stem, 0, len(requests))}
	if l.layout[fieldTime].mayBeDuration() && isShuffled(times) {
		t.Doubts = append(t.Doubts, fmt.Sprintf("the rows are in no order of %s; if that is how long each request took, "+
			"name the column of arrivals timestamp", l.layout[fieldTime].title))
	}
	if reply := l.layout[fieldOutput]; reply.isCap() {
		t.Doubts = append(t.Doubts, fmt.Sprintf("%s stands in for the replies' lengths, and real replies are "+
			"mostly far shorter than their cap; add output_tokens if you have it", reply.title))
	}
	t.BlockTokens, err = l.blockTokens(requests, format, options)
	if err != nil {
		return nil, err
	}

	// A log is often written as replies end, and so out of order.
	order := indexes(len(requests))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
	tree := newPrefixTree(&t.stems, t.BlockTokens)
	turns := sessions{stems: &t.stems, last: map[int]Request{}}
	known := conversations{}
	for _, i := range order {
		request := Request{Input: requests[i].input, Output: requests[i].output, At: times[i] - times[order[0]]}
		request.Conversation = known.of(&l.rows[i])
		request.logged = min(max(requests[i].cached, 0), request.Input)
		if t.BlockTokens > 0 {
			request.stem = tree.add(l.blocks.get(l.rows[i].blocks), request.Input)
		} else {
			request.stem = turns.add(request, requests[i])
		}
		t.requests = append(t.requests, request)
	}
	return t, nil
}

func isShuffled(times []time.Duration) bool {
	backward := 0
	for i := range times[1:] {
		if times[i+1] < times[i] {
			backward++
		}
	}
	return backward > len(times)/3 && backward < len(times)*2/3
}

func indexes(count int) []int {
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	return all
}

func (l *log) column(f field) []string {
	cells := make([]string, len(l.rows))
	for i := range l.rows {
		cells[i] = l.rows[i].cells[f]
	}
	return cells
}

func (l *log) learnNumbers(decimal string) {
	l.numbers.Decimal = cmp.Or(decimal, l.numbers.Decimal)
	const enough = 10_000
	var marked []string
	for i := 0; i < len(l.rows) && len(marked) < enough; i++ {
		for _, cell := range l.rows[i].cells[:fieldDate] {
			if strings.ContainsAny(cell, ".,") {
				marked = append(marked, cell)
			}
		}
	}
	l.numbers.Learn(marked)
}

// blockTokens is 0 for a log without block ids.
func (l *log) blockTokens(requests []lengths, f format, options Options) (int, error) {
	var counts []blockCount
	var lines []int
	for i, r := range l.rows {
		if r.blocks.count > 0 {
			counts = append(counts, blockCount{blocks: int(r.blocks.count), tokens: requests[i].input})
			lines = append(lines, r.line)
		}
	}
	if len(counts) == 0 {
		return 0, nil
	}
	size := cmp.Or(options.BlockTokens, findBlockTokens(counts, f.blockTokens))
	if size == 0 {
		return 0, fmt.Errorf("the lengths do not show how many tokens an id in %s stands for; "+
			"give --block-tokens", l.layout[fieldBlocks].title)
	}
	for i, count := range counts {
		if err := count.check(size); err != nil {
			return 0, atLine(lines[i], fmt.Errorf("%w; correct the row, or give --block-tokens", err))
		}
	}
	return size, nil
}

// conversations gives each a number. Bailian names requests instead, each with its parent.
type conversations map[string]int

// of is asked in the order of time, so a parent that is in the file has its number already.
func (c conversations) of(r *row) int {
	id := cmp.Or(r.cells[fieldConversation], r.cells[fieldChat])
	if spelling.IsBlank(id) {
		return 0
	}
	parent := r.cells[fieldParent]
	if parent == "-1" || spelling.IsBlank(parent) || r.cells[fieldConversation] != "" {
		parent = id
	}
	number := cmp.Or(c[parent], c[id], len(c)+1)
	c[parent] = number
	c[id] = number
	return number
}
