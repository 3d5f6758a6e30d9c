package table

import (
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
)

// Below more than a title, a Metric/Value table is an article's digest of
// results that are kept elsewhere, and its setup is in the prose.
const maxLinesAboveVertical = 3

func isMarkdownRule(line string) bool {
	return strings.Trim(line, "|-: \t\r>") == "" && markdownRule.MatchString(line)
}

// A markdownReader reads the tables that have a metric among their headings.
type markdownReader struct {
	*Reader
	page      matrixPage
	previous  string
	textLines int  // outside tables, so far
	gap       bool // the last line was blank
	current   *table
	fenced    bool // the current table's rows end in a bar
}

func (m *markdownReader) Line(number int, text string) error {
	above := m.previous
	m.previous = text
	trimmed, afterGap := strings.TrimSpace(text), m.gap
	m.gap = trimmed == ""
	unfenced := !strings.HasPrefix(trimmed, "|") && !strings.HasSuffix(trimmed, "|")
	switch {
	case m.gap:
		m.previous = above // a blank line among the rows is forgiven
	case !strings.Contains(text, "|"), afterGap && m.current != nil && m.fenced && unfenced:
		m.textLines++
		m.page.read(trimmed)
		return m.End(number)
	case isMarkdownRule(text):
		if m.current != nil && len(m.current.rows) > 0 { // that row was the next table's header
			m.current.rows = m.current.rows[:len(m.current.rows)-1]
		}
		err := m.End(number)
		m.begin(above, text)
		return err
	case m.current != nil:
		m.current.rows = append(m.current.rows, tableRow{line: number, cells: []string{text}})
	}
	return nil
}

func (m *markdownReader) begin(header, rule string) {
	headings := splitRow(header)
	// Text that was copied from a page may run into the header.
	if len(headings) == len(splitRow(rule))+1 && !strings.HasPrefix(strings.TrimSpace(header), "|") {
		headings = headings[1:]
	}
	if m.namesMetric(headings) || isVertical(headings) && m.textLines <= maxLinesAboveVertical {
		m.current = &table{headings: headings, pointIsUsual: true}
		m.fenced = strings.HasSuffix(strings.TrimSpace(header), "|")
	}
}

func (m *markdownReader) End(int) error {
	if m.current == nil {
		return nil
	}
	source := *m.current
	m.current = nil
	var damage error
	for i, row := range source.rows {
		cells, err := m.cellsOf(row.cells[0], len(source.headings))
		source.rows[i].cells = cells
		if err != nil && damage == nil {
			damage = record.AtLine(row.line, err)
		}
	}
	source = source.upright()
	if !m.newRowReader(source.headings).hasFigures(source.rows) {
		return nil
	} else if damage != nil {
		return damage
	}
	if m.page.seen {
		return m.page.add(m.Reader, source)
	}
	return m.addTable(source)
}

// cellsOf pads a short row, as Markdown does.
func (m *markdownReader) cellsOf(line string, width int) (cells []string, err error) {
	cells = splitRow(line)
	switch {
	case len(cells) > width && strings.Join(cells[width:], "") != "":
		err = fmt.Errorf("the row has %d cells under %d headings", len(cells), width)
	case m.fenced && !strings.HasSuffix(strings.TrimSpace(line), "|"):
		err = errors.New("the row does not end in a bar as its header does; it may be cut short")
	}
	return append(cells, make([]string, width)...)[:width], err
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
		cells[i] = strings.ReplaceAll(markdownEscape.ReplaceAllString(withoutMarkup(cell), "$1"), bar, "|")
		if cells[i] == "NULL" {
			cells[i] = ""
		}
	}
	return cells
}
