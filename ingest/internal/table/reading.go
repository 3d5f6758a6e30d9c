package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"perfdb/ingest/internal/grid"
	"perfdb/ingest/internal/meaning"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// A rowReader turns the rows of one table into results.
type rowReader struct {
	input      *record.Input
	options    Options
	source     table
	candidates []meaning.Field
	fields     []meaning.Field
	numbers    spelling.NumberStyle
	dateOrder  string
	exported   bool          // perfdb wrote the cells, so nothing in them is decoration
	titled     meaning.Label // the load that the titles give
	told       string        // what sets it apart from the other tables, for the report

	readable []bool // of each column, that some cell is known to be
	entries  []entry
	// results is what the entries point into, in their order. A result is large, so
	// it is read into this list, and the runs take their rows from it without a copy.
	results []schema.Result
	notes   []string
}

func (r *Reader) newRowReader(source table) *rowReader {
	t := &rowReader{input: r.Input, options: r.options, source: source, notes: source.notes}
	t.candidates = r.candidates(&source)
	t.fields = meaning.Claim(t.candidates)
	t.readable = make([]bool, len(t.fields))
	t.exported = t.has("run_id") && t.has("config_id")
	return t
}

const maxTableNotes = 8

func (t *rowReader) notef(format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	switch {
	case len(t.notes) > maxTableNotes || slices.Contains(t.notes, note):
	case len(t.notes) == maxTableNotes:
		t.notes = append(t.notes, "further notes on this table are left out")
	default:
		t.notes = append(t.notes, note)
	}
}

// readAll fills entries.
func (t *rowReader) readAll() error {
	if t.source.Damage != nil {
		return t.source.Damage
	}
	t.learnSpelling()
	if !t.exported {
		t.source.Rows = t.measuredRows()
		t.readTitles()
		t.weighColumns()
		if err := t.dropImplausible(); err != nil {
			return err
		}
	}
	read, err := t.readRows()
	if err != nil {
		return err
	}
	var firstOdd error
	var bare []string
	for i, e := range read {
		if !t.exported {
			e = t.withoutContradictions(e)
			read[i] = e
		}
		if len(e.odd) > 0 {
			firstOdd = cmp.Or(firstOdd, t.atLine(e, e.odd[0]))
		}
		if isBare(e.Result) {
			bare = append(bare, rowName(*e.from))
			leaveOut(t.input, *e.from, t.numbers)
		}
	}
	if len(bare) == len(read) && firstOdd != nil {
		return firstOdd
	}
	t.noteOddCells(read)
	t.entries = slices.DeleteFunc(read, func(e entry) bool { return isBare(e.Result) })
	t.noteSkipped(bare, "with no metric")
	t.tellRowsApart()
	return nil
}

// learnSpelling settles the spelling of numbers and dates from the table's own cells.
func (t *rowReader) learnSpelling() {
	var numbers, dates []string
	for i, f := range t.fields {
		switch f.Key.Column.Kind {
		case schema.Int, schema.Float:
			numbers = append(numbers, t.source.Column(i)...)
		case schema.Time:
			dates = append(dates, t.source.Column(i)...)
		}
	}
	t.numbers = spelling.NumberStyle{Decimal: cmp.Or(t.source.Decimal, t.options.Decimal), Usual: t.source.PointIsUsual}
	t.numbers.Learn(numbers)
	t.dateOrder = t.options.DateOrder
	if t.source.Medium != grid.Objects {
		t.dateOrder = cmp.Or(t.dateOrder, spelling.DateOrderOf(dates))
	}
}

// read is readRow with what the titles say.
func (t *rowReader) read(into *schema.Result, from *grid.Row, fields []meaning.Field) entry {
	e := t.readRow(into, from, fields)
	titled := t.titled
	if e.Phase == schema.PhasePrefill {
		titled.Load.OutputTokens = nil
	}
	titled.Apply(e.Result)
	if from.Label.Alone {
		e.Concurrency = cmp.Or(e.Concurrency, new(1))
	}
	return e
}

// readRows reads every row. A cell that an option would settle puts its whole column in
// doubt, so where that is no error, the column goes to extra.
func (t *rowReader) readRows() ([]entry, error) {
	read := make([]entry, 0, len(t.source.Rows))
	variants := t.variants()
	for i := range t.source.Rows {
		for _, part := range t.partsOf(&t.source.Rows[i], variants) {
			read = append(read, entry{from: part})
		}
	}
	t.results = slices.Grow(t.results[:0], len(read))[:len(read)]
	for i := range read {
		e := t.read(&t.results[i], read[i].from, t.fields)
		for _, odd := range e.odd {
			switch unsettled := errors.Is(odd, record.ErrNeedsOption); {
			case t.isFatal(odd):
				return nil, t.atLine(e, odd)
			case unsettled:
				t.notef("kept a column in extra, since %v", odd)
				t.fields[odd.column] = t.fields[odd.column].Unread()
				return t.readRows()
			}
		}
		read[i] = e
	}
	return read, nil
}

// isFatal reports whether a cell costs its table. In a file of results, a metric that
// cannot be read does, and so does a column none of whose cells can.
func (t *rowReader) isFatal(odd cellError) bool {
	f := t.fields[odd.column]
	unsettled := errors.Is(odd, record.ErrNeedsOption)
	lastMetric := !slices.ContainsFunc(t.fields, func(other meaning.Field) bool {
		return other.IsMetric() && other.Slot() != f.Slot()
	})
	switch {
	case t.exported || errors.Is(odd, errEncoding) || unsettled && lastMetric:
		return true
	case t.source.Medium == grid.Prose || f.Later && (t.hasListedMetric() || !f.IsMetric()):
		return false
	}
	return f.IsMetric() || unsettled || t.source.Medium != grid.Objects && !t.readsAnyCell(odd.column)
}

func (t *rowReader) readsAnyCell(i int) bool {
	t.readable[i] = t.readable[i] || slices.ContainsFunc(t.source.Rows, func(row grid.Row) bool {
		text := t.cellText(row.Cells, t.fields, i)
		return text != "" && t.readCell(&schema.Result{}, t.fields[i], text) == nil
	})
	return t.readable[i]
}

func (t *rowReader) atLine(e entry, odd cellError) error {
	line := e.from.Line
	if odd.column < len(t.source.lines) {
		line = t.source.lines[odd.column]
	}
	return record.AtLine(line, t.withWayOut(odd))
}

// noteOddCells gives each column one note.
func (t *rowReader) noteOddCells(read []entry) {
	counts := make([]int, len(t.fields))
	first := make([]string, len(t.fields))
	for _, e := range read {
		for _, odd := range e.odd {
			counts[odd.column]++
			if first[odd.column] == "" {
				first[odd.column] = fmt.Sprintf("line %d: %v", e.from.Line, odd)
			}
		}
	}
	for i, count := range counts {
		switch {
		case count == 1:
			t.notef("%s; it was left out of its column", first[i])
		case count > 1:
			t.notef("%s; it and %d more were left out of their column", first[i], count-1)
		}
	}
}

func rowName(row grid.Row) string {
	return fmt.Sprintf("%.40q", secret.Redact(spelling.Plain(cmp.Or(row.Cells...))))
}

func (t *rowReader) noteSkipped(rows []string, why string) {
	if rows = slices.Compact(rows); len(rows) > 0 {
		t.notef("skipped the %s %s, %s", english.PluralWord(len(rows), "row", ""), series(rows, 8), why)
	}
}

// leaveOut records a row that is not stored, in case an earlier perfdb did store it.
func leaveOut(in *record.Input, row grid.Row, style spelling.NumberStyle) {
	var numbers []float64
	for _, cell := range row.Cells {
		q, _ := spelling.ParseQuantity(spelling.Figure(cell))
		if x, err := style.Value(q, false); err == nil {
			numbers = append(numbers, x)
		}
	}
	if len(numbers) > 0 {
		in.LeaveOut(secret.Redact(cmp.Or(row.Cells...)), numbers...)
	}
}
