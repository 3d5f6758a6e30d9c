// Package table reads results from cells under headings: CSV, TSV, Markdown, tables
// drawn with rules, spreadsheets and flat JSON objects.
//
// Each kind of file is first cut into tables. End then gives each column its meaning,
// checks that against the rows, tells rows apart, and reports what it did.
package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// Options say how to read what a table leaves open. The zero value is ready.
type Options struct {
	Decimal   string
	DateOrder string
	Phase     string // of rows that have none
	HasLoad   bool   // an option gives the load of rows that have none

	mapped map[string]field // by squeezed heading
}

// Map gives a heading its column, as "ttft_p50_ms:s", "tags.pr" or "extra".
func (o *Options) Map(heading, target string) error {
	f, err := mappedField(heading, target)
	if o.mapped == nil {
		o.mapped = map[string]field{}
	}
	f.heading = heading
	f.mapped = true
	o.mapped[spelling.Squeeze(heading)] = f
	return err
}

// A Reader reads the tables of one input, and gathers their rows into runs.
type Reader struct {
	*record.Input
	options Options
	tables  []table
	skipped []skippedTable
	lists   []list

	printed      []*record.Run // by tools, in the same document
	printedLines []int
}

// NewReader returns a Reader that adds to in.
func NewReader(in *record.Input, options Options) *Reader {
	return &Reader{Input: in, options: options}
}

// A medium is where a table stands, which says how tidy it can be expected to be.
type medium int

const (
	delimited medium = iota // a file or a sheet of its own
	prose                   // among other text
	objects                 // JSON objects with the same keys
)

// A place is where a table starts.
type place struct {
	sheet string
	line  int
}

// A table is cells under headings.
type table struct {
	place
	medium   medium
	headings []string
	rows     []tableRow
	damage   error

	titles   []string // of the sections around it, outermost first
	subjects []string // the GPUs and models that those name
	caption  string   // the line above it
	footer   string   // the line below it
	digest   bool     // there is more text above it than a title

	lines []int // of each heading, if the table was turned
	added int   // so many of the last columns were split out of others
	split []int // and these are the others
	notes []string

	decimal      string // the mark of its numbers, if its kind of file has only one
	pointIsUsual bool   // its kind of file seldom has decimal commas
	// The rest is known where the table's writer is.
	fields map[string]field // by squeezed heading
	base   schema.Result
	adjust func(row *schema.Result)
}

type tableRow struct {
	line   int
	cells  []string
	label  label // what the row is about, beyond its cells
	padded bool  // empty cells followed the last column
	text   bool  // a line of text among the rows, which is its first cell
}

// column returns the cells of a column that have a value, from the rows that settle how it is read.
func (t *table) column(i int) []string {
	var cells []string
	for _, row := range t.rows[:min(len(t.rows), maxLearningRows)] {
		if text := spelling.Figure(row.cells[i]); !spelling.IsBlank(text) && !row.text {
			cells = append(cells, text)
		}
	}
	return cells
}

const maxLearningRows = 5000

// find returns the place of the first heading that is one of names once squeezed, or -1.
func (t *table) find(names ...string) int {
	return slices.IndexFunc(t.headings, func(heading string) bool {
		return slices.Contains(names, spelling.Squeeze(spelling.Plain(heading)))
	})
}

type skippedTable struct {
	place
	reason error
}

// collect keeps a table for End, or only its place if it holds no results.
func (r *Reader) collect(source table) {
	source, err := r.turn(source)
	if err == nil {
		source = r.splitPairs(withDialect(source))
		err = r.newRowReader(source).whyNoResults()
	}
	if err != nil {
		r.skip(source, err)
		return
	}
	r.tables = append(r.tables, source)
}

func (r *Reader) skip(source table, reason error) {
	r.skipped = append(r.skipped, skippedTable{source.place, reason})
	if r.listsMetric(source.headings) {
		for _, row := range source.rows {
			leaveOut(r.Input, row, spelling.NumberStyle{Decimal: r.options.Decimal, Usual: true})
		}
	}
}

// End reads the tables that were found. In prose, a table that cannot be read costs
// a note for as long as another can be.
func (r *Reader) End() error {
	var read []*rowReader
	var damage error
	printed := record.FiguresIn(r.printed)
	for _, source := range r.tables {
		if len(r.printedLines) > 0 && r.isPrinted(source) {
			continue
		}
		if source.medium == objects {
			source = withDialect(source)
		}
		t := r.newRowReader(source)
		err := t.readAll()
		switch {
		case err == nil:
			t.dropRetold(printed)
			read = append(read, t)
			continue
		case source.medium != prose && source.sheet != "":
			return fmt.Errorf("sheet %q: %w", source.sheet, err)
		case source.medium != prose:
			return err
		case !t.isPlainlyResults():
			err = fmt.Errorf("%w: %w", record.ErrUnknownFormat, err)
		default:
			damage = cmp.Or(damage, err)
		}
		r.skip(source, err)
	}
	if len(read) == 0 {
		r.Nothing = cmp.Or(r.Nothing, r.whyNothing())
		r.reportNearMisses()
		return damage
	}
	tellTablesApart(read)
	index := newRunIndex(r.Input)
	for _, t := range read {
		if err := index.addAll(t); err != nil {
			return err
		}
	}
	r.report(read)
	return nil
}

// whyNothing prefers the reason of a table that came close to being read.
func (r *Reader) whyNothing() error {
	var reason error
	for _, skipped := range r.skipped {
		if reason == nil || errors.Is(reason, errNoMetric) {
			reason = skipped.reason
		}
	}
	return reason
}

var (
	errNoMetric = record.OptionErrorf("%w: if it is a table, no heading names a metric; "+
		"give one its column, as --map 'Speed=output_tok_s'", record.ErrUnknownFormat)
	errNoFigures   = fmt.Errorf("%w: no cell under a metric's heading is a number", record.ErrUnknownFormat)
	errPercentiles = fmt.Errorf("%w: its rows are the percentiles of one point", record.ErrUnknownFormat)
	errRequests    = fmt.Errorf("%w: its rows are single requests, and a table needs a row for each point",
		record.ErrUnknownFormat)
)
