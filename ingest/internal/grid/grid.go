// Package grid finds cells under headings in CSV, TSV, workbooks, Markdown and tables drawn with
// rules. What they hold is the business of its Sink.
package grid

import (
	"slices"
	"strings"

	"perfdb/ingest/internal/meaning"
	"perfdb/internal/text/spelling"
)

// A Sink takes what a Finder finds, and tells it a header from other lines.
type Sink interface {
	// NamesMetric reports whether these could be the headings of a table of results.
	NamesMetric(headings []string) bool
	// ListsMetric reports whether one of them is a usual name of a metric, whatever signs it has.
	ListsMetric(headings []string) bool
	// IsLog reports whether a line in the midst of a table is one that the table's writer logged.
	IsLog(within *Grid, line string) bool

	// Take reports whether the table holds results.
	Take(found Grid) bool
	// Skip is told of a table that cannot be cut into cells.
	Skip(found Grid, reason error)
	// Headless is told of a sheet in which no header was found, as TSV.
	Headless(at Place, text string)
	// Text takes a line of a document that is outside any table.
	Text(number int, line string)
}

// A Finder cuts the tables out of one input.
type Finder struct {
	Sink Sink
}

// A Medium is where a table stands, which says how tidy it can be expected to be.
type Medium int

// The media.
const (
	Delimited Medium = iota // a file or a sheet of its own
	Prose                   // among other text
	Objects                 // JSON objects with the same keys
)

// A Place is where a table starts.
type Place struct {
	Sheet string
	Line  int
}

// A Grid is cells under headings.
type Grid struct {
	Place
	Medium   Medium
	Headings []string
	Rows     []Row
	Damage   error

	Titles   []string // of the sections around it, outermost first
	Subjects []string // the GPUs and models that those name
	Caption  string   // the line above it
	Footer   string   // the line below it
	Digest   bool     // there is more text above it than a title

	Decimal      string // the mark of its numbers, if its kind of file has only one
	PointIsUsual bool   // its kind of file seldom has decimal commas
}

// A Row is one line of cells.
type Row struct {
	Line   int
	Cells  []string
	Label  meaning.Label // what the row is about, beyond its cells
	padded bool          // empty cells followed the last column
	Text   bool          // a line of text among the rows, which is its first cell
}

// Column returns the cells of a column that have a value, from the rows that settle how it is read.
func (t *Grid) Column(i int) []string {
	var cells []string
	for _, row := range t.Rows[:min(len(t.Rows), maxLearningRows)] {
		if text := spelling.Figure(row.Cells[i]); !spelling.IsBlank(text) && !row.Text {
			cells = append(cells, text)
		}
	}
	return cells
}

const maxLearningRows = 5000

// Find returns the place of the first heading that is one of names once squeezed, or -1.
func (t *Grid) Find(names ...string) int {
	return slices.IndexFunc(t.Headings, func(heading string) bool {
		return slices.Contains(names, spelling.Squeeze(spelling.Plain(heading)))
	})
}

// WordsAbove returns a table's own title and its caption.
func (t *Grid) WordsAbove() string {
	return strings.Join(t.Titles[max(0, len(t.Titles)-1):], "") + "\n" + t.Caption
}

// IsEmpty reports whether a cell has only spaces.
func IsEmpty(cell string) bool { return strings.TrimSpace(cell) == "" }
