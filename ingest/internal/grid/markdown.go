package grid

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
)

// Document returns a reader of the tables among any other lines.
func (f Finder) Document() record.LineReader { return &markdownReader{sink: f.Sink} }

var (
	markdownRule = lazy.MustCompile(
		`^[ \t>]*(\|\s*:?-+:?\s*(\|\s*:?-+:?\s*)*|:?-+:?\s*(\|\s*:?-+:?\s*)+)\|?[ \t\r]*$`)
	markdownEscape = lazy.MustCompile(`\\([[:punct:]])`)
	// Without its tags, a footnote's mark would run into the figure.
	raisedNote = lazy.MustCompile(`([\d*s] ?)<sup>.*?</sup>`)
)

func isMarkdownRule(line string) bool {
	return strings.Trim(line, "|-: \t\r>") == "" && markdownRule.MatchString(line)
}

// A markdownReader cuts the tables out of a document or a log.
type markdownReader struct {
	sink     Sink
	kept     int // tables of results, so far
	outline  outline
	drawing  drawing
	previous string
	above    int  // the previous line's number
	gap      bool // the last line was blank
	stray    int  // the first of some rows outside any Grid
	current  *Grid
	fenced   bool // the current Grid's rows end in a bar
}

func (m *markdownReader) Line(number int, text string) error {
	if m.drawing.add(number, text) {
		return nil
	}
	m.endDrawing()
	header := Row{Line: m.above, Cells: []string{m.previous}}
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
	case !afterGap && m.current != nil && m.sink.IsLog(m.current, trimmed):
	case !strings.Contains(text, "|"), afterGap && m.current != nil && m.fenced && unfenced:
		m.sink.Text(number, trimmed)
		m.endTable(trimmed)
		if !m.drawing.begin(header, true, text) {
			m.outline.read(trimmed, afterGap)
		}
	case isMarkdownRule(text):
		if m.current != nil && len(m.current.Rows) > 0 { // that row was the next Grid's header
			m.current.Rows = m.current.Rows[:len(m.current.Rows)-1]
		}
		m.endTable("")
		m.begin(header, text)
	case m.current != nil:
		m.current.Rows = append(m.current.Rows, Row{Line: number, Cells: []string{text}})
	}
	if strings.HasPrefix(trimmed, "<table") {
		m.sink.Skip(Grid{Place: Place{Line: number}}, errHTML)
	}
	return nil
}

var (
	errCut    = errors.New("the row does not end in a bar as its header does; it may be cut short")
	errHTML   = fmt.Errorf("%w: a table in HTML is not read; paste it into a spreadsheet", record.ErrUnknownFormat)
	errStrays = fmt.Errorf("%w: its rows have no header", record.ErrUnknownFormat)
)

// watchStrays names rows that follow a table of results, but that text has cut off from it.
func (m *markdownReader) watchStrays(number int, line string) {
	isRow := strings.HasPrefix(line, "|") && m.current == nil && m.kept > 0
	switch {
	case isRule(line) || isMarkdownRule(line):
		m.stray = 0 // it was a header
	case isRow:
		m.stray = cmp.Or(m.stray, number)
	case m.stray != 0:
		m.sink.Skip(Grid{Place: Place{Line: m.stray}}, errStrays)
		m.stray = 0
	}
}

func (m *markdownReader) begin(header Row, rule string) {
	text := header.Cells[0]
	headings := splitRow(text)
	// Text that was copied from a page may run into the header.
	if len(headings) == len(splitRow(rule))+1 && !strings.HasPrefix(strings.TrimSpace(text), "|") {
		headings = headings[1:]
	}
	m.current = new(m.outline.newTable(header.Line, headings))
	m.fenced = strings.HasSuffix(strings.TrimSpace(text), "|")
}

func (m *markdownReader) endTable(footer string) {
	if m.current == nil {
		return
	}
	source := *m.current
	m.current = nil
	source.Footer = footer
	for i, row := range source.Rows {
		source.fill(i, splitRow(row.Cells[0]))
	}
	m.take(source)
}

func (m *markdownReader) take(found Grid) {
	if m.sink.Take(found) {
		m.kept++
	}
}

func (m *markdownReader) endDrawing() {
	if source, ok := m.drawing.end(&m.outline); ok {
		m.previous = ""
		m.take(source)
	}
}

// fill gives a row its cells. It pads a short one, as Markdown does.
func (t *Grid) fill(i int, cells []string) {
	width := len(t.Headings)
	if len(cells) > width && strings.Join(cells[width:], "") != "" && t.Damage == nil {
		err := fmt.Errorf("the row has %s under %d headings", english.Plural(len(cells), "cell", ""), width)
		t.Damage = record.AtLine(t.Rows[i].Line, err)
	}
	t.Rows[i].Cells = append(cells, make([]string, width)...)[:width]
}

func (m *markdownReader) End(number int) error {
	m.watchStrays(number, "")
	m.endDrawing()
	found := m.kept
	cut := m.current != nil && len(m.current.Rows) > 0 && m.fenced &&
		!strings.HasSuffix(strings.TrimSpace(m.previous), "|")
	m.endTable("")
	if cut && m.kept > found {
		return record.AtLine(m.above, errCut)
	}
	return nil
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
