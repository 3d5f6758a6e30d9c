package trace

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"perfdb/internal/text/spelling"
)

// A header is the line of a table that names its columns.
type header struct {
	line      int
	delimiter rune
	titles    []string
	layout    layout
	columns   [fields]int
}

const shortestRow = len("0,1,1\n")

func readCSV(text string) (*log, error) {
	head, rest, err := findHeader(spelling.WithLineFeeds(text))
	if err != nil {
		return nil, err
	}
	lines := strings.Count(rest, "\n")
	if lines > maxRequests {
		return nil, errTooManyRequests
	}
	l := &log{kind: plainCSV, layout: head.layout, rows: make([]row, 0, min(lines, len(rest)/shortestRow)+1)}
	l.numbers.Usual = head.delimiter != ';'
	reader := spelling.NewCSVReader(rest, head.delimiter)
	reader.ReuseRecord = true
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			l.dropTotals()
			return l, nil
		}
		if damage, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, atLine(head.line+damage.StartLine, damage.Err)
		}
		if head.isNoRow(cells) {
			continue
		}
		if len(l.rows) == 0 && head.takeUnits(cells) {
			l.layout = head.layout
			continue
		}
		line, _ := reader.FieldPos(0)
		r, err := head.row(cells)
		r.line = head.line + line
		if err == nil {
			err = l.add(r)
		}
		if err != nil {
			return nil, atLine(r.line, err)
		}
	}
}

const mostTitleLines = 50

// findHeader passes over any titles. It returns the text that follows the header.
func findHeader(text string) (header, string, error) {
	var best header
	for line := 1; line <= mostTitleLines && text != ""; line++ {
		var first string
		first, text, _ = strings.Cut(text, "\n")
		for _, delimiter := range ",;\t| " {
			h := readHeader(first, delimiter)
			h.line = line
			if len(h.layout.missing()) == 0 {
				return h, text, nil
			}
			if len(h.layout.missing()) < len(best.layout.missing()) {
				best = h
			}
		}
	}
	if best.line == 0 {
		return best, "", errors.New("it is no trace: want CSV or JSON lines with a time and two lengths, " +
			"under headings such as timestamp, input_tokens and output_tokens")
	}
	lacks := strings.Join(best.layout.missing(), " or ")
	return best, "", atLine(best.line, fmt.Errorf("no column has %s; rename or add one", lacks))
}

func readHeader(line string, delimiter rune) header {
	h := header{delimiter: delimiter}
	h.titles, _ = spelling.NewCSVReader(line, delimiter).Read() // a title that is not CSV has none
	for column, title := range h.titles {
		meaning, known := readHeading(title)
		if known && h.layout.offer(meaning) {
			h.columns[meaning.field] = column
		}
	}
	return h
}

// isNoRow is true of an empty row, a rule, a comment, and the header of a file that was appended.
func (h *header) isNoRow(cells []string) bool {
	hasValue := func(cell string) bool { return strings.Trim(cell, " \t\r\u00a0-:") != "" }
	isRemark := strings.HasPrefix(cells[0], "# ") || strings.HasPrefix(cells[0], "```")
	return !slices.ContainsFunc(cells, hasValue) || isRemark || slices.Equal(cells, h.titles)
}

// takeUnits reports whether a row has nothing but the columns' units.
func (h *header) takeUnits(cells []string) bool {
	r, err := h.row(cells)
	if err != nil {
		return false
	}
	for _, cell := range r.cells[:fieldDate] {
		if _, isUnit := spelling.UnitNamed(cell); !isUnit && !spelling.IsBlank(cell) {
			return false
		}
	}
	unit, _ := spelling.UnitNamed(r.cells[fieldTime])
	h.layout[fieldTime].unit = cmp.Or(durationOf(unit), h.layout[fieldTime].unit)
	return slices.ContainsFunc(r.cells[:fieldDate], func(cell string) bool { return !spelling.IsBlank(cell) })
}

var totals = strings.Fields("total totals grandtotal sum average avg mean")

// dropTotals leaves out what a spreadsheet adds under its rows.
func (l *log) dropTotals() {
	for len(l.rows) > 0 {
		last := &l.rows[len(l.rows)-1]
		if !slices.Contains(totals, spelling.Squeeze(cmp.Or(last.cells[fieldDate], last.cells[fieldTime]))) {
			return
		}
		l.rows = l.rows[:len(l.rows)-1]
	}
}

func (h *header) row(cells []string) (row, error) {
	var r row
	for _, extra := range cells[min(len(cells), len(h.titles)):] {
		if strings.TrimSpace(extra) != "" {
			return r, fmt.Errorf("the row has %s and the header %d; "+
				"put a value that holds a %q in double quotes", english.Plural(len(cells), "cell", ""), len(h.titles), h.delimiter)
		}
	}
	for f := range fields {
		if h.layout.has(f) && h.columns[f] < len(cells) {
			r.cells[f] = strings.TrimSpace(cells[h.columns[f]])
			r.ranks[f] = uint8(h.layout[f].rank)
		}
	}
	return r, nil
}
