// Package table reads results from the tables that package grid finds, and from flat JSON objects.
//
// End gives each column the meaning of its heading, checks that against the rows, tells
// rows apart, and reports what it did.
//
// A new heading goes into meaning/phrase.go. Ids are then made as if its cells were
// still in extra, so stored runs keep theirs.
package table

import (
	"cmp"
	"fmt"

	"perfdb/ingest/internal/grid"
	"perfdb/ingest/internal/meaning"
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

	mapped meaning.Glossary
}

// Map gives a heading its column, as "ttft_p50_ms:s", "tags.pr" or "extra".
func (o *Options) Map(heading, target string) error {
	f, err := meaning.MappedField(heading, target)
	if o.mapped == nil {
		o.mapped = meaning.Glossary{}
	}
	f.Heading = heading
	f.Mapped = true
	o.mapped[spelling.Squeeze(heading)] = f
	return err
}

// A Reader reads the tables of one input, and gathers their rows into runs.
type Reader struct {
	*record.Input
	options  Options
	glossary meaning.Glossary
	page     matrixPage
	tables   []table
	skipped  []skippedTable
	lists    []list

	printed      []*record.Run // by tools, in the same document
	printedLines []int
}

// NewReader returns a Reader that adds to in.
func NewReader(in *record.Input, options Options) *Reader {
	return &Reader{Input: in, options: options, glossary: options.mapped}
}

// A table is a grid, with what has been learnt of it.
type table struct {
	grid.Grid

	lines []int // of each heading, if the table was turned
	added int   // so many of the last columns were split out of others
	split []int // and these are the others
	notes []string
	about string // if its headings are the statistics of other tables, what those had in common

	// The rest is known where the table's writer is.
	fields map[string]meaning.Field // by squeezed heading
	base   schema.Result
	adjust func(row *schema.Result)
}

type skippedTable struct {
	grid.Place
	reason error
}

// collect keeps a table for End, or only its place if it holds no results.
func (r *Reader) collect(source table) (kept bool) {
	if r.collectStatistics(source) {
		return true
	}
	source, err := r.turn(source)
	if err == nil {
		source = r.splitPairs(withDialect(source))
		err = r.newRowReader(source).whyNoResults()
	}
	if err != nil {
		r.skip(source, err)
		return false
	}
	r.tables = append(r.tables, source)
	return true
}

func (r *Reader) skip(source table, reason error) {
	r.skipped = append(r.skipped, skippedTable{source.Place, reason})
	if r.glossary.ListsMetric(source.Headings) {
		for _, row := range source.Rows {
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
	for i, source := range r.tables {
		r.tables[i].Rows = nil // its rowReader has them for as long as they are needed
		if len(r.printedLines) > 0 && r.isPrinted(source) {
			continue
		}
		if source.Medium == grid.Objects {
			source = withDialect(source)
		}
		t := r.newRowReader(source)
		err := t.readAll()
		switch {
		case err == nil:
			t.dropRetold(printed)
			read = append(read, t)
			continue
		case source.Medium != grid.Prose && source.Sheet != "":
			return fmt.Errorf("sheet %q: %w", source.Sheet, err)
		case source.Medium != grid.Prose:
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
	seats := make([][]seat, len(read))
	for i, t := range read {
		var err error
		seats[i], err = index.seatAll(t)
		if err != nil {
			return err
		}
	}
	r.report(read)
	for i, t := range read {
		t.handOver(seats[i])
	}
	return nil
}
