package table

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/spelling"
)

// MarkdownFormat is the name of the format that Markdown reads.
const MarkdownFormat = "Markdown table"

// Markdown returns a reader of the tables among any other lines.
func (r *Reader) Markdown() record.LineReader { return &markdownReader{Reader: r} }

var (
	markdownRule = regexp.MustCompile(
		`^[ \t>]*(\|\s*:?-+:?\s*(\|\s*:?-+:?\s*)*|:?-+:?\s*(\|\s*:?-+:?\s*)+)\|?[ \t\r]*$`)
	markdownEscape = regexp.MustCompile(`\\([[:punct:]])`)
	// Without its tags, a footnote's mark would run into the figure.
	raisedNote = regexp.MustCompile(`([\d*s] ?)<sup>.*?</sup>`)
)

func isMarkdownRule(line string) bool {
	return strings.Trim(line, "|-: \t\r>") == "" && markdownRule.MatchString(line)
}

// A markdownReader cuts the tables out of a document or a log.
type markdownReader struct {
	*Reader
	page     matrixPage
	outline  outline
	drawing  drawing
	previous string
	above    int  // the previous line's number
	gap      bool // the last line was blank
	stray    int  // the first of some rows outside any table
	current  *table
	fenced   bool // the current table's rows end in a bar
}

func (m *markdownReader) Line(number int, text string) error {
	if m.drawing.add(number, text) {
		return nil
	}
	m.endDrawing()
	header := tableRow{line: m.above, cells: []string{m.previous}}
	trimmed, afterGap := strings.TrimSpace(text), m.gap
	m.gap = trimmed == ""
	if m.gap {
		return nil // a blank line among the rows is forgiven
	}
	m.previous, m.above = text, number
	m.watchStrays(number, trimmed)
	unfenced := !strings.HasPrefix(trimmed, "|") && !strings.HasSuffix(trimmed, "|")
	switch {
	case m.current == nil && m.drawing.begin(header, afterGap, text):
	case !afterGap && m.interrupts(trimmed):
	case !strings.Contains(text, "|"), afterGap && m.current != nil && m.fenced && unfenced:
		m.page.read(trimmed)
		m.endTable(trimmed)
		if !m.drawing.begin(header, true, text) {
			m.outline.read(trimmed)
			m.watchLists(number, trimmed)
		}
	case isMarkdownRule(text):
		if m.current != nil && len(m.current.rows) > 0 { // that row was the next table's header
			m.current.rows = m.current.rows[:len(m.current.rows)-1]
		}
		m.endTable("")
		m.begin(header, text)
	case m.current != nil:
		m.current.rows = append(m.current.rows, tableRow{line: number, cells: []string{text}})
	}
	if strings.HasPrefix(trimmed, "<table") {
		m.skipped = append(m.skipped, skippedTable{place{line: number}, errHTML})
	}
	return nil
}

var (
	errHTML   = fmt.Errorf("%w: a table in HTML is not read; paste it into a spreadsheet", record.ErrUnknownFormat)
	errStrays = fmt.Errorf("%w: its rows have no header", record.ErrUnknownFormat)
	logLine   = regexp.MustCompile(`^\w[\w-]*: [^|]*$`)
)

// interrupts reports whether a line is one that llama.cpp logged between the rows of its table.
func (m *markdownReader) interrupts(line string) bool {
	return m.current != nil && logLine.MatchString(line) && !buildLine.MatchString(line) && dialectOf(m.current) != nil
}

// watchStrays names rows that follow a table of results, but that text has cut off from it.
func (m *markdownReader) watchStrays(number int, line string) {
	isRow := strings.HasPrefix(line, "|") && m.current == nil && len(m.tables) > 0
	switch {
	case isRule(line) || isMarkdownRule(line):
		m.stray = 0 // it was a header
	case isRow:
		m.stray = cmp.Or(m.stray, number)
	case m.stray != 0:
		m.skipped = append(m.skipped, skippedTable{place{line: m.stray}, errStrays})
		m.stray = 0
	}
}

func (m *markdownReader) begin(header tableRow, rule string) {
	text := header.cells[0]
	headings := splitRow(text)
	// Text that was copied from a page may run into the header.
	if len(headings) == len(splitRow(rule))+1 && !strings.HasPrefix(strings.TrimSpace(text), "|") {
		headings = headings[1:]
	}
	m.current = new(m.outline.newTable(header.line, headings))
	m.fenced = strings.HasSuffix(strings.TrimSpace(text), "|")
}

func (m *markdownReader) endTable(footer string) {
	if m.current == nil {
		return
	}
	source := *m.current
	m.current = nil
	source.footer = footer
	for i, row := range source.rows {
		source.fill(i, splitRow(row.cells[0]))
	}
	if m.page.seen && m.namesMetric(source.headings) {
		m.page.complete(m.Reader, &source)
	}
	m.collect(source)
}

func (m *markdownReader) endDrawing() {
	if source, ok := m.drawing.end(&m.outline); ok {
		m.previous = ""
		m.collect(source)
	}
}

// fill gives a row its cells. It pads a short one, as Markdown does.
func (t *table) fill(i int, cells []string) {
	width := len(t.headings)
	if len(cells) > width && strings.Join(cells[width:], "") != "" && t.damage == nil {
		t.damage = record.AtLine(t.rows[i].line, fmt.Errorf("the row has %d cells under %d headings", len(cells), width))
	}
	t.rows[i].cells = append(cells, make([]string, width)...)[:width]
}

func (m *markdownReader) End(number int) error {
	m.watchStrays(number, "")
	m.endDrawing()
	found := len(m.tables)
	cut := m.current != nil && len(m.current.rows) > 0 && m.fenced &&
		!strings.HasSuffix(strings.TrimSpace(m.previous), "|")
	m.endTable("")
	if cut && len(m.tables) > found {
		return record.AtLine(m.above, errors.New("the row does not end in a bar as its header does; it may be cut short"))
	}
	err := m.Reader.End()
	if err == nil && len(m.Runs) == 0 && m.Nothing != nil {
		m.Format = "" // a document with other tables is no result file
	}
	return err
}

// withoutMarkup leaves a cell with escapes alone, since its writer meant every character.
func withoutMarkup(cell string) string {
	if strings.Contains(cell, `\`) {
		return strings.TrimSpace(cell)
	}
	return spelling.Plain(cell)
}

func splitRow(line string) []string {
	const bar = "\x00"
	line = strings.ReplaceAll(strings.TrimLeft(strings.TrimSpace(line), "> "), `\|`, bar)
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")
	for i, cell := range cells {
		cell = withoutMarkup(raisedNote.ReplaceAllString(cell, "$1"))
		cells[i] = strings.ReplaceAll(markdownEscape.ReplaceAllString(cell, "$1"), bar, "|")
		if cells[i] == "NULL" {
			cells[i] = ""
		}
	}
	return cells
}
