package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// A table is cells under headings, from CSV, TSV or Markdown.
type table struct {
	headings []string
	rows     []tableRow
	lines    []int // of each heading, if the table was vertical
	// pointIsUsual is set for kinds of file that seldom have decimal commas.
	pointIsUsual bool
	// base is what the text around the table says of every row.
	base schema.Result
	// adjust, if set, completes a row. Its writer is known, so nothing is guessed.
	adjust func(row *schema.Result)
}

type tableRow struct {
	line   int
	cells  []string
	padded bool // empty cells followed the last column
}

// A tableReader turns cells into results.
type tableReader struct {
	*draft
	headings  []string
	fields    []field
	base      schema.Result
	adjust    func(row *schema.Result)
	numbers   numberStyle
	dateOrder string
	exported  bool // perfdb wrote the cells, so nothing in them is decoration
}

func (d *draft) newTableReader(headings []string) *tableReader {
	t := &tableReader{draft: d, headings: headings, fields: make([]field, len(headings)), dateOrder: d.DateOrder, numbers: numberStyle{decimal: d.Decimal}}
	taken := map[string]int{}
	for i, heading := range headings {
		t.fields[i] = d.fieldFor(plainText(heading))
		f := &t.fields[i]
		if f.heading == "" {
			f.heading = fmt.Sprintf("column %d", i+1)
		}
		f.secret = f.column() == "" && secret.IsName(f.heading)
		earlier, twice := taken[f.key.String()]
		switch {
		case f.column() == "":
		case !twice:
			taken[f.key.String()] = i
		case f.certainty() > t.fields[earlier].certainty():
			t.fields[earlier], taken[f.key.String()] = field{heading: t.fields[earlier].heading}, i
		default:
			*f = field{heading: f.heading}
		}
	}
	t.exported = t.has("run_id") && t.has("config_id")
	return t
}

// certainty decides between two headings for one column.
func (f field) certainty() int {
	switch {
	case f.stated:
		return 2
	case f.guess == "":
		return 1
	}
	return 0
}

func (t *tableReader) has(column string) bool {
	return slices.ContainsFunc(t.fields, func(f field) bool { return f.column() == column })
}

func (f field) isMetric() bool {
	return slices.ContainsFunc(metrics, func(metric schema.Metric) bool { return metric.Name == f.column() })
}

// namesMetric reports whether these could be the headings of a table of results.
func (s *settings) namesMetric(headings []string) bool {
	return slices.ContainsFunc(headings, func(heading string) bool {
		return len(heading) < 100 && s.fieldFor(plainText(heading)).isMetric()
	})
}

// addTable reads a table's rows into runs.
func (d *draft) addTable(source table) error {
	t := d.newTableReader(source.headings)
	t.base, t.adjust = source.base, source.adjust
	t.learn(source)
	before := d.rows
	for _, row := range source.rows {
		if err := t.addRow(row.cells); err != nil {
			return atLine(source.lineOf(row, err), err)
		}
	}
	if d.rows > before && source.adjust == nil {
		t.noteAssumptions()
	}
	return nil
}

// learn settles the spelling of numbers and dates from the table's own cells.
func (t *tableReader) learn(source table) {
	t.numbers.usual = source.pointIsUsual
	var numbers, dates []string
	for i, f := range t.fields {
		var cells []string
		for _, row := range source.rows[:min(len(source.rows), maxLearningRows)] {
			if text := plainText(row.cells[i]); !isBlank(text) {
				cells = append(cells, text)
			}
		}
		if squeeze(f.heading) == "time" && !f.stated && len(cells) > 0 {
			t.learnTime(i, cells[0])
		}
		if t.isMisnamed(f, cells) {
			t.fields[i] = field{heading: f.heading}
		}
		switch t.fields[i].key.Column.Kind {
		case schema.Int, schema.Float:
			numbers = append(numbers, cells...)
		case schema.Time:
			dates = append(dates, cells...)
		}
	}
	if t.numbers.decimal == "" {
		t.numbers.learn(numbers)
	}
	t.dateOrder = cmp.Or(t.dateOrder, dateOrderOf(dates))
}

// isMisnamed reports whether a column only looks like one of numbers, as "Prompt"
// over prompts does. A metric, or a column under its own name, is damaged instead.
func (t *tableReader) isMisnamed(f field, cells []string) bool {
	generic := !f.stated || f.column() == "point" || f.column() == "repeat"
	return f.key.Column.Kind == schema.Int && generic && len(cells) > 0 &&
		!slices.ContainsFunc(cells, func(cell string) bool { return cell[0] >= '0' && cell[0] <= '9' || isQuantity(cell) })
}

// hasFigures reports whether any metric has a number, which a table in prose need not.
func (t *tableReader) hasFigures(rows []tableRow) bool {
	for i, f := range t.fields {
		if f.isMetric() && slices.ContainsFunc(rows, func(row tableRow) bool {
			return isQuantity(row.cells[i]) || statusWords[squeeze(row.cells[i])] != ""
		}) {
			return true
		}
	}
	return false
}

const maxLearningRows = 5000

// learnTime gives meaning to the heading "Time", which may be a date, the time
// of day beside a date, or a duration.
func (t *tableReader) learnTime(i int, cell string) {
	_, err := parseDate(cell, dayFirst)
	switch {
	case t.has("started_at"):
		t.fields[i].clock = clockTime.MatchString(cell)
	case strings.ContainsAny(cell, "-/:") && (err == nil || numericDate.MatchString(cell)):
		t.fields[i].key = keyOf("started_at")
	}
}

func (t *tableReader) noteAssumptions() {
	var unmapped []string
	for _, f := range t.fields {
		switch {
		case f.guess != "":
			t.notef("read %q as %s; --map '%s=COLUMN' says otherwise", f.heading, f.guess, f.heading)
		case f.secret:
			t.notef("dropped %q, which holds secrets", f.heading)
		case f.column() == "" && !f.stated && !f.clock:
			unmapped = append(unmapped, f.heading)
		}
	}
	if len(unmapped) > 0 {
		t.notef("kept %s in extra; --map 'HEADING=COLUMN' gives a heading its column", quoted(unmapped))
	}
	if t.numbers.assumed != "" {
		t.notef("read the comma in %s as grouping thousands; --decimal comma reads it as a fraction", t.numbers.assumed)
	}
	for heading := range t.Map {
		if !slices.ContainsFunc(t.fields, func(f field) bool { return squeeze(f.heading) == squeeze(heading) }) {
			t.notef("--map names %q, which is no heading of this table", heading)
		}
	}
}
