package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/spelling"
)

// ReadDelimited reads a file for whose start IsDelimited holds.
func (r *Reader) ReadDelimited(text string) error {
	r.Format = "CSV"
	at := r.findHeader(text)
	if at.delimiter == '\t' {
		r.Format = "TSV"
	}
	if err := r.cutDelimited(text, at, table{pointIsUsual: at.delimiter == ',' || at.delimiter == '|'}); err != nil {
		return err
	}
	return r.endFile()
}

// endFile is End for a file that is nothing but tables.
func (r *Reader) endFile() error {
	if err := r.End(); err != nil || len(r.Runs) > 0 {
		return err
	}
	return r.Nothing
}

// cutDelimited collects the tables from a header on. Each starts as a copy of blank.
func (r *Reader) cutDelimited(text string, at header, blank table) error {
	text = spelling.WithLineFeeds(text)
	reader := spelling.NewCSVReader(text[at.offset:], at.delimiter)
	source := blank
	source.entitle(lastLine(text[:at.offset]))
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return r.collectDelimited(source, at.delimiter)
		}
		if damage, ok := errors.AsType[*csv.ParseError](err); ok {
			return record.AtLine(at.line-1+damage.StartLine, damage.Err)
		}
		line, _ := reader.FieldPos(0)
		line += at.line - 1
		if r.startsTable(&source, cells) {
			next := blank
			if last := len(source.rows) - 1; source.rows[last].text {
				next.entitle(source.rows[last].cells[0])
				source.rows = source.rows[:last]
			}
			if err := r.collectDelimited(source, at.delimiter); err != nil {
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

func (t *table) entitle(title string) {
	if title != "" && len(title) <= maxCaption {
		t.titles = append([]string{title}, t.titles...) // a sheet's name says more
		t.subjects = subjectsIn(title)
	}
}

// startsTable reports whether a record is another header, or the same one under another title.
func (r *Reader) startsTable(source *table, cells []string) bool {
	filled := withoutPadding(cells)
	if len(source.rows) == 0 || len(filled) < 2 || isVertical(source.headings) ||
		slices.ContainsFunc(filled, isFigure) || slices.ContainsFunc(filled[1:], isResultOrBlank) {
		return false
	}
	if slices.EqualFunc(filled, source.headings, strings.EqualFold) {
		return source.rows[len(source.rows)-1].text
	}
	return r.namesMetric(source.headings) && r.namesMetric(filled[1:])
}

func isResultOrBlank(cell string) bool {
	return cell != "" && spelling.IsBlank(cell) || spelling.IsQuantity(cell)
}

func (r *Reader) collectDelimited(source table, delimiter rune) error {
	if line := source.splitNumber(); line > 0 && delimiter == ',' {
		err := record.AtLine(line, errors.New("the row has more cells than others, "+
			"and a comma may have split a number; quote that number"))
		r.skip(source, err)
		return err
	}
	r.collect(source)
	return nil
}

var afterComma = regexp.MustCompile(`\d,\d{3}\b`)

// splitNumber finds the line where a bare 1,219.6 has pushed cells into an empty last
// column, or a figure into the last column's notes.
func (t *table) splitNumber() (line int) {
	last := len(t.headings) - 1
	endsInNotes := t.find("note", "notes", "comment", "comments", "remarks") == last
	someUnpadded := slices.ContainsFunc(t.rows, func(row tableRow) bool { return !row.padded && !row.text })
	for _, row := range t.rows {
		pushed := row.padded && someUnpadded || endsInNotes && spelling.IsQuantity(row.cells[last])
		if pushed && afterComma.MatchString(strings.Join(row.cells, ",")) {
			return row.line
		}
	}
	return 0
}

var escapedFormula = regexp.MustCompile(`^'[-=+@'\t\r]`)

func withoutPadding(cells []string) []string {
	for len(cells) > 0 && isEmpty(cells[len(cells)-1]) {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (t *table) addRecord(line int, cells []string) error {
	filled := len(withoutPadding(cells))
	switch width := len(t.headings); {
	case t.headings == nil:
		t.headings, t.line = cells[:filled], line
	case filled == 0 || filled != width && strings.HasPrefix(cells[0], "#"),
		filled == 1 && strings.HasPrefix(cells[0], "```"):
	case t.rows == nil && filled <= width && !slices.ContainsFunc(cells, isNoUnit):
		for i, name := range cells[:filled] {
			t.headings[i] = withUnit(t.headings[i], name)
		}
	case filled == 1 && width > 1 && !spelling.IsQuantity(cells[0]) && strings.ContainsFunc(cells[0], unicode.IsLetter):
		t.rows = append(t.rows, tableRow{line: line, cells: append(cells[:1:1], make([]string, width-1)...), text: true})
	case filled > width:
		return fmt.Errorf("the row has %d cells under %d headings; quote any cell that holds the separator",
			filled, width)
	case len(cells) < width:
		return fmt.Errorf("the row has %d cells under %d headings; it was cut short, or lacks a separator",
			len(cells), width)
	default:
		for i, cell := range cells {
			if strings.HasPrefix(cell, "'") && escapedFormula.MatchString(cell) {
				cells[i] = cell[1:]
			}
		}
		t.rows = append(t.rows, tableRow{line: line, cells: cells[:width], padded: len(cells) > width})
	}
	return nil
}

// isNoUnit finds the cell that shows a row under the header not to be one of units.
func isNoUnit(cell string) bool {
	_, isUnit := spelling.UnitNamed(cell)
	return !isUnit && !spelling.IsBlank(strings.TrimSpace(cell))
}
