package table

import (
	"cmp"
	"fmt"

	"perfdb/ingest/internal/grid"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
)

// MarkdownFormat is the name of the format that Markdown reads.
const MarkdownFormat = "Markdown table"

func (r *Reader) finder() grid.Finder { return grid.Finder{Sink: sink{r}} }

// IsDelimited reports whether the start of a file is that of a CSV or TSV table of results.
func (r *Reader) IsDelimited(head string) bool { return r.finder().IsDelimited(head) }

// ReadDelimited reads a file for whose start IsDelimited holds.
func (r *Reader) ReadDelimited(text string) error {
	delimiter, err := r.finder().Delimited(text)
	r.Format = "CSV"
	if delimiter == '\t' {
		r.Format = "TSV"
	}
	if err != nil {
		return err
	}
	return r.endFile()
}

// ReadWorkbook reads each sheet of an .xlsx file as it reads CSV.
func (r *Reader) ReadWorkbook(packed []byte) error {
	if err := r.finder().Workbook(packed); err != nil {
		return err
	}
	if len(r.tables) == 0 {
		return cmp.Or(r.whyNothing(), fmt.Errorf("%w: its sheets are empty", record.ErrUnknownFormat))
	}
	r.Format = "Excel workbook"
	return r.endFile()
}

// endFile is End for a file that is nothing but tables.
func (r *Reader) endFile() error {
	if err := r.End(); err != nil || len(r.Runs) > 0 {
		return err
	}
	return r.Nothing
}

// Markdown returns a reader of the tables among any other lines.
func (r *Reader) Markdown() record.LineReader { return document{r.finder().Document(), r} }

type document struct {
	record.LineReader
	reader *Reader
}

func (d document) End(number int) error {
	if err := d.LineReader.End(number); err != nil {
		return err
	}
	r := d.reader
	err := r.End()
	if err == nil && len(r.Runs) == 0 && r.Nothing != nil {
		r.Format = "" // a document with other tables is no result file
	}
	return err
}

// WhyUnknown says why text is no result. For what looks like a table, that is its headings.
func (r *Reader) WhyUnknown(head string) error {
	return cmp.Or(r.Nothing, r.whyHeadless(head), record.ErrUnknownFormat)
}

func (r *Reader) whyHeadless(text string) error {
	if r.finder().IsSideways(text) {
		return errSideways
	}
	if start, ok := grid.FirstRow(text); ok {
		return r.newRowReader(table{Grid: start}).nearestHeading()
	}
	return nil
}

// A sink is a Reader as the finder of grids sees it.
type sink struct {
	*Reader
}

func (s sink) NamesMetric(headings []string) bool { return s.namesMetric(headings) }

func (s sink) ListsMetric(headings []string) bool { return s.glossary.ListsMetric(headings) }

func (r *Reader) namesMetric(headings []string) bool {
	return r.glossary.NamesMetric(headings) || dialectOf(&grid.Grid{Headings: headings}) != nil
}

var logLine = lazy.MustCompile(`^\w[\w-]*: [^|]*$`)

// IsLog knows the lines that llama.cpp logs between the rows of its table.
func (sink) IsLog(within *grid.Grid, line string) bool {
	return logLine.MatchString(line) && !buildLine.MatchString(line) && dialectOf(within) != nil
}

func (s sink) Take(found grid.Grid) bool {
	source := table{Grid: found}
	if s.page.seen && s.namesMetric(source.Headings) {
		s.page.complete(s.Reader, &source)
	}
	return s.collect(source)
}

func (s sink) Skip(found grid.Grid, reason error) { s.skip(table{Grid: found}, reason) }

func (s sink) Headless(at grid.Place, text string) {
	s.skipped = append(s.skipped, skippedTable{at, cmp.Or(s.whyHeadless(text), errNoMetric)})
}

func (s sink) Text(number int, line string) {
	s.page.read(line)
	s.watchLists(number, line)
}
