package tool

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
)

// A sheet is a tool's CSV, as the tool wrote it or as a spreadsheet saved it again.
type sheet struct {
	rows  []sheetRow // from the header on, without the empty ones
	style spelling.NumberStyle
}

type sheetRow struct {
	line  int
	cells []string
}

// headerLine matches a line that has these cells side by side. Its first group is their delimiter.
func headerLine(first string, others ...string) *lazy.Regexp {
	const gap = `[ "]*`
	return lazy.MustCompile(`(?im)^(?:[^\n]*[,;\t|])??` + gap + first + gap + `([,;\t|])` + gap +
		strings.Join(others, gap+`[,;\t|]`+gap) + gap + `(?:[,;\t|\r]|$)`)
}

// top is as much of a file as can stand above and in its header.
func top(head string) string { return spelling.WithLineFeeds(head[:min(len(head), 2000)]) }

func (f *File) readSheet(text string, header *lazy.Regexp) (*sheet, error) {
	text = spelling.WithLineFeeds(text)
	at := header.FindStringSubmatchIndex(text)
	if at == nil {
		return nil, record.ErrUnknownFormat
	}
	above := strings.Count(text[:at[0]], "\n")
	reader := spelling.NewCSVReader(text[at[0]:], rune(text[at[2]]))
	s := &sheet{style: spelling.NumberStyle{Decimal: f.Decimal, Usual: true}}
	var all []string
	for {
		cells, err := reader.Read()
		if damage, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, record.AtLine(above+damage.StartLine, damage.Err)
		}
		if errors.Is(err, io.EOF) || len(s.rows) > 0 && strings.HasPrefix(cells[0], "```") {
			s.style.Learn(all)
			return s, nil
		}
		if line, _ := reader.FieldPos(0); !spelling.IsEmptyRow(strings.Join(cells, "")) {
			s.rows = append(s.rows, sheetRow{line: above + line, cells: cells})
			all = append(all, cells...)
		}
	}
}

func (s *sheet) values(row sheetRow) []any {
	values := make([]any, len(row.cells))
	for i, cell := range row.cells {
		values[i] = s.value(cell)
	}
	return values
}

// value gives a cell as JSON would hold it: nil, a number, a switch or text.
func (s *sheet) value(cell string) any {
	cell = strings.TrimSpace(cell)
	switch {
	case spelling.IsBlank(cell):
		return nil
	case strings.EqualFold(cell, "true"), strings.EqualFold(cell, "false"):
		return strings.EqualFold(cell, "true")
	}
	if q, ok := spelling.ParseQuantity(spelling.Plain(cell)); ok && cell[len(cell)-1] >= '0' && cell[len(cell)-1] <= '9' {
		if x, err := s.style.Value(q, false); err == nil && record.Finite(x) != nil {
			return x
		}
	}
	return cell
}

// checkWhole refuses a row that has fewer or more cells than the header.
func (s *sheet) checkWhole(row sheetRow) error {
	headings := len(s.rows[0].cells)
	var cause string
	switch {
	case len(row.cells) < headings:
		cause = "it was cut short"
	case s.width(row) > headings:
		cause = "quote any cell that holds the separator"
	default:
		return nil
	}
	return record.AtLine(row.line,
		fmt.Errorf("the row has %s under %d headings; %s", english.Plural(len(row.cells), "cell", ""), headings, cause))
}

// width does not count the empty cells at a row's end.
func (s *sheet) width(row sheetRow) int {
	width := len(row.cells)
	for width > 0 && strings.TrimSpace(row.cells[width-1]) == "" {
		width--
	}
	return width
}

// headings joins the cells of the first rows, column by column, in lower case.
func (s *sheet) headings(rows int) []string {
	headings := make([]string, len(s.rows[0].cells))
	for i := range headings {
		var words []string
		for _, row := range s.rows[:rows] {
			if i < len(row.cells) {
				words = append(words, strings.Fields(row.cells[i])...)
			}
		}
		headings[i] = strings.ToLower(strings.Join(words, " "))
	}
	return headings
}
