// Package table reads results from cells under headings: CSV, TSV, Markdown and flat JSON objects.
package table

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// Options say how to read what a table leaves open. The zero value is ready.
type Options struct {
	Decimal   string
	DateOrder string
	Phase     string // of rows that have none

	mapped map[string]field // by squeezed heading
}

// Map gives a heading its column, as "ttft_p50_ms:s", "tags.pr" or "extra".
func (o *Options) Map(heading, target string) error {
	f, err := mappedField(heading, target)
	if o.mapped == nil {
		o.mapped = map[string]field{}
	}
	f.heading = heading
	o.mapped[spelling.Squeeze(heading)] = f
	return err
}

// A Reader reads the tables of one input, and gathers their rows into runs.
type Reader struct {
	*record.Input
	options Options
	index   runIndex
	objects *rowReader // for the keys of the last JSON object
}

// NewReader returns a Reader that adds to in.
func NewReader(in *record.Input, options Options) *Reader {
	return &Reader{Input: in, options: options, index: newRunIndex()}
}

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

// A rowReader turns the rows of one table into results.
type rowReader struct {
	*Reader
	headings  []string
	fields    []field
	base      schema.Result
	adjust    func(row *schema.Result)
	numbers   spelling.NumberStyle
	dateOrder string
	exported  bool // perfdb wrote the cells, so nothing in them is decoration
}

func (r *Reader) newRowReader(headings []string) *rowReader {
	t := &rowReader{
		Reader: r, headings: headings, fields: make([]field, len(headings)),
		dateOrder: r.options.DateOrder, numbers: spelling.NumberStyle{Decimal: r.options.Decimal},
	}
	taken := map[string]int{}
	for i, heading := range headings {
		t.fields[i] = r.fieldFor(spelling.Plain(heading))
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
			t.fields[earlier] = field{heading: t.fields[earlier].heading}
			taken[f.key.String()] = i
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

func (t *rowReader) has(column string) bool {
	return slices.ContainsFunc(t.fields, func(f field) bool { return f.column() == column })
}

var metrics = schema.Metrics()

func (f field) isMetric() bool {
	return slices.ContainsFunc(metrics, func(metric schema.Metric) bool { return metric.Name == f.column() })
}

// namesMetric reports whether these could be the headings of a table of results.
func (r *Reader) namesMetric(headings []string) bool {
	return slices.ContainsFunc(headings, func(heading string) bool {
		return len(heading) < 100 && r.fieldFor(spelling.Plain(heading)).isMetric()
	})
}

// addTable reads a table's rows into runs.
func (r *Reader) addTable(source table) error {
	t := r.newRowReader(source.headings)
	t.base, t.adjust = source.base, source.adjust
	t.learn(source)
	before := r.RowCount()
	for _, row := range source.rows {
		if err := t.addRow(row.cells); err != nil {
			return record.AtLine(source.lineOf(row, err), err)
		}
	}
	if r.RowCount() > before && source.adjust == nil {
		t.noteAssumptions()
	}
	return nil
}

// learn settles the spelling of numbers and dates from the table's own cells.
func (t *rowReader) learn(source table) {
	t.numbers.Usual = source.pointIsUsual
	var numbers, dates []string
	for i, f := range t.fields {
		var cells []string
		for _, row := range source.rows[:min(len(source.rows), maxLearningRows)] {
			if text := spelling.Plain(row.cells[i]); !spelling.IsBlank(text) {
				cells = append(cells, text)
			}
		}
		if spelling.Squeeze(f.heading) == "time" && !f.stated && len(cells) > 0 {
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
	t.numbers.Learn(numbers)
	t.dateOrder = cmp.Or(t.dateOrder, spelling.DateOrderOf(dates))
}

// isMisnamed reports whether a column only looks like one of numbers, as "Prompt"
// over prompts does. A metric, or a column under its own name, is damaged instead.
func (t *rowReader) isMisnamed(f field, cells []string) bool {
	isNumeric := func(cell string) bool { return cell[0] >= '0' && cell[0] <= '9' || spelling.IsQuantity(cell) }
	generic := !f.stated || f.column() == "point" || f.column() == "repeat"
	return f.key.Column.Kind == schema.Int && generic && len(cells) > 0 && !slices.ContainsFunc(cells, isNumeric)
}

// hasFigures reports whether any metric has a number, which a table in prose need not.
func (t *rowReader) hasFigures(rows []tableRow) bool {
	for i, f := range t.fields {
		if f.isMetric() && slices.ContainsFunc(rows, func(row tableRow) bool {
			return spelling.IsQuantity(row.cells[i]) || statusWords[spelling.Squeeze(row.cells[i])] != ""
		}) {
			return true
		}
	}
	return false
}

const maxLearningRows = 5000

// learnTime gives meaning to the heading "Time", which may be a date, the time
// of day beside a date, or a duration.
func (t *rowReader) learnTime(i int, cell string) {
	switch {
	case t.has("started_at"):
		t.fields[i].clock = spelling.IsClockTime(cell)
	case spelling.IsDate(cell):
		t.fields[i].key = keyOf("started_at")
	}
}

func (t *rowReader) noteAssumptions() {
	var unmapped []string
	for _, f := range t.fields {
		switch {
		case f.guess != "":
			t.Notef("read %q as %s; --map '%s=COLUMN' says otherwise", f.heading, f.guess, f.heading)
		case f.secret:
			t.Notef("dropped %q, which holds secrets", f.heading)
		case f.column() == "" && !f.stated && !f.clock:
			unmapped = append(unmapped, f.heading)
		}
	}
	if len(unmapped) > 0 {
		t.Notef("kept %s in extra; --map 'HEADING=COLUMN' gives a heading its column", quoted(unmapped))
	}
	if t.numbers.Assumed != "" {
		t.Notef("read the comma in %s as grouping thousands; --decimal comma reads it as a fraction", t.numbers.Assumed)
	}
	for squeezed, mapped := range t.options.mapped {
		if !slices.ContainsFunc(t.fields, func(f field) bool { return spelling.Squeeze(f.heading) == squeezed }) {
			t.Notef("--map names %q, which is no heading of this table", mapped.heading)
		}
	}
}

// quoted writes the first few items in quotes.
func quoted(items []string) string {
	const most = 12
	shown := slices.Clone(items[:min(len(items), most)])
	for i, item := range shown {
		shown[i] = fmt.Sprintf("%.60q", item)
	}
	if len(items) > most {
		shown = append(shown, fmt.Sprintf("%d more", len(items)-most))
	}
	return english.WordSeries(shown, "and")
}
