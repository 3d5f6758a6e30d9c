package trace

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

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

func readCSV(text string) (*log, error) {
	head, rest, err := findHeader(spelling.WithLineFeeds(text))
	if err != nil {
		return nil, err
	}
	l := &log{kind: plainCSV, layout: head.layout}
	l.numbers.Usual = head.delimiter != ';'
	reader := spelling.NewCSVReader(rest, head.delimiter)
	reader.ReuseRecord = true
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return l, nil
		}
		if damage, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, atLine(head.line+damage.StartLine, damage.Err)
		}
		if head.isNoRow(cells) {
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
		for _, delimiter := range ",;\t|" {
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
	return !slices.ContainsFunc(cells, hasValue) || strings.HasPrefix(cells[0], "# ") || slices.Equal(cells, h.titles)
}

func (h *header) row(cells []string) (row, error) {
	var r row
	for _, extra := range cells[min(len(cells), len(h.titles)):] {
		if strings.TrimSpace(extra) != "" {
			return r, fmt.Errorf("the row has %d cells and the header %d; "+
				"put a value that holds a %q in double quotes", len(cells), len(h.titles), h.delimiter)
		}
	}
	for f := range fields {
		if h.layout.has(f) && h.columns[f] < len(cells) {
			r.cells[f] = strings.TrimSpace(cells[h.columns[f]])
		}
	}
	return r, nil
}
