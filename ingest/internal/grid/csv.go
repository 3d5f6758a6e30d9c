package grid

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"

	"perfdb/ingest/internal/meaning"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
)

// Delimited cuts a file for whose start IsDelimited holds, and returns what parts its cells.
func (f Finder) Delimited(text string) (delimiter rune, err error) {
	at := f.findHeader(text)
	return at.delimiter, f.cutDelimited(text, at, Grid{PointIsUsual: at.delimiter == ',' || at.delimiter == '|'})
}

// cutDelimited collects the tables from a header on. Each starts as a copy of blank.
func (f Finder) cutDelimited(text string, at header, blank Grid) error {
	text = spelling.WithLineFeeds(text)
	reader := spelling.NewCSVReader(text[at.offset:], at.delimiter)
	source := blank
	source.entitle(lastLine(text[:at.offset]))
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return f.collectDelimited(source, at.delimiter)
		}
		if damage, ok := errors.AsType[*csv.ParseError](err); ok {
			return record.AtLine(at.line-1+damage.StartLine, damage.Err)
		}
		line, _ := reader.FieldPos(0)
		line += at.line - 1
		if f.startsTable(&source, cells) {
			next := blank
			if last := len(source.Rows) - 1; source.Rows[last].Text {
				next.entitle(source.Rows[last].Cells[0])
				source.Rows = source.Rows[:last]
			}
			if err := f.collectDelimited(source, at.delimiter); err != nil {
				return err
			}
			source = next
		}
		if err := source.addRecord(line, cells); err != nil {
			return record.AtLine(line, err)
		}
	}
}

func lastLine(text string) string {
	text = strings.TrimRight(text, " \t\r\n,;|")
	return strings.Trim(text[strings.LastIndex(text, "\n")+1:], `"#, `)
}

func (t *Grid) entitle(title string) {
	if title != "" && len(title) <= maxCaption {
		t.Titles = append([]string{title}, t.Titles...) // a sheet's name says more
		t.Subjects = meaning.SubjectsIn(title)
	}
}

// startsTable reports whether a record is another header, or the same one under another title.
func (f Finder) startsTable(source *Grid, cells []string) bool {
	filled := withoutPadding(cells)
	if len(source.Rows) == 0 || len(filled) < 2 || IsVertical(source.Headings) ||
		slices.ContainsFunc(filled, isFigure) || slices.ContainsFunc(filled[1:], isResultOrBlank) {
		return false
	}
	if slices.EqualFunc(filled, source.Headings, strings.EqualFold) {
		return source.Rows[len(source.Rows)-1].Text
	}
	return f.Sink.NamesMetric(source.Headings) && f.Sink.NamesMetric(filled[1:])
}

func isResultOrBlank(cell string) bool {
	return cell != "" && spelling.IsBlank(cell) || spelling.IsQuantity(cell)
}

func (f Finder) collectDelimited(source Grid, delimiter rune) error {
	if line := source.splitNumber(); line > 0 && delimiter == ',' {
		err := record.AtLine(line, errors.New("the row has more cells than others, "+
			"and a comma may have split a number; quote that number"))
		f.Sink.Skip(source, err)
		return err
	}
	f.Sink.Take(source)
	return nil
}

var afterComma = lazy.MustCompile(`\d,\d{3}\b`)

// splitNumber finds the line where a bare 1,219.6 has pushed cells into an empty last
// column, or a figure into the last column's notes.
func (t *Grid) splitNumber() (line int) {
	last := len(t.Headings) - 1
	endsInNotes := t.Find("note", "notes", "comment", "comments", "remarks") == last
	someUnpadded := slices.ContainsFunc(t.Rows, func(row Row) bool { return !row.padded && !row.Text })
	for _, row := range t.Rows {
		pushed := row.padded && someUnpadded || endsInNotes && spelling.IsQuantity(row.Cells[last])
		if pushed && afterComma.MatchString(strings.Join(row.Cells, ",")) {
			return row.Line
		}
	}
	return 0
}

var escapedFormula = lazy.MustCompile(`^'[-=+@'\t\r]`)

func withoutPadding(cells []string) []string {
	for len(cells) > 0 && IsEmpty(cells[len(cells)-1]) {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (t *Grid) addRecord(line int, cells []string) error {
	filled := len(withoutPadding(cells))
	switch width := len(t.Headings); {
	case t.Headings == nil:
		t.Headings, t.Line = cells[:filled], line
	case filled == 0 || filled != width && strings.HasPrefix(cells[0], "#"),
		filled == 1 && strings.HasPrefix(cells[0], "```"):
	case t.Rows == nil && filled <= width && !slices.ContainsFunc(cells, isNoUnit):
		for i, name := range cells[:filled] {
			t.Headings[i] = meaning.WithUnit(t.Headings[i], name)
		}
	case filled == 1 && width > 1 && !spelling.IsQuantity(cells[0]) && strings.ContainsFunc(cells[0], unicode.IsLetter):
		t.Rows = append(t.Rows, Row{Line: line, Cells: append(cells[:1:1], make([]string, width-1)...), Text: true})
	case filled > width:
		return fmt.Errorf("the row has %d cells under %d headings; quote any cell that holds the separator",
			filled, width)
	case len(cells) < width:
		return fmt.Errorf("the row has %s under %d headings; it was cut short, or lacks a separator",
			english.Plural(len(cells), "cell", ""), width)
	default:
		for i, cell := range cells {
			if strings.HasPrefix(cell, "'") && escapedFormula.MatchString(cell) {
				cells[i] = cell[1:]
			}
		}
		t.Rows = append(t.Rows, Row{Line: line, Cells: cells[:width], padded: len(cells) > width})
	}
	return nil
}

// isNoUnit finds the cell that shows a row under the header not to be one of units.
func isNoUnit(cell string) bool {
	_, isUnit := spelling.UnitNamed(cell)
	return !isUnit && !spelling.IsBlank(strings.TrimSpace(cell))
}
