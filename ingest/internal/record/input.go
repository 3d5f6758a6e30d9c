// Package record is what every reader of an import shares: the runs found in an
// input, the rules for their rows, and their ids.
package record

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

// An Input collects what one file holds, before options and ids are applied.
type Input struct {
	Path     string
	InFolder bool   // found by walking a folder, not named
	Name     string // for runs that have none

	Format  string
	Runs    []*Run
	Notes   []string
	Nothing error // why a known format gave no run
	Err     error
	LeftOut []LeftOut
	// TableLines has a line of each table that a tool's reader took for its own.
	TableLines []int

	rows    int
	reports int // of Notes
}

// A Run is the rows of one run, in the file's order.
type Run struct {
	Rows      []schema.Result
	Positions []int // of each row in its file
	Requests  []schema.Request
	Numbered  bool            // the rows have their point and repeat
	Exported  bool            // whole rows that perfdb wrote, to be kept as they are
	OneLaunch bool            // it stays one run as it grows, and takes the place of its beginning
	Lengths   schema.Workload // for rows to which neither the file nor an option gives any
	// Variant tells the run's setup from the input's others, and ends its name, as in seqs/n=256.
	Variant string
	Swept   []string // arguments that a sweep added to the server's command
	// Hashes stand in the id for the rows at their places, unless they are empty. A reader gives them, in
	// place of Amend, where it can read a row a second time as the first release did.
	Hashes []string

	amendments []amendment
}

// Add records a run that a tool measured. A request's Point indexes rows.
func (in *Input) Add(requests []schema.Request, rows ...schema.Result) *Run {
	run := &Run{Requests: requests}
	for _, row := range rows {
		Settle(&row)
		in.Place(run, row)
	}
	if len(rows) > 0 {
		in.Runs = append(in.Runs, run)
	}
	return run
}

// Place appends the input's next row to a run.
func (in *Input) Place(run *Run, row schema.Result) {
	run.Rows = append(run.Rows, row)
	run.Positions = append(run.Positions, in.rows)
	in.rows++
}

// Reserve is for a reader that fills its runs itself. It returns the position of the first of its next rows.
func (in *Input) Reserve(rows int) (first int) {
	first = in.rows
	in.rows += rows
	return first
}

// Include adds the runs and notes of another reading of the same file.
func (in *Input) Include(other *Input) {
	for _, run := range other.Runs {
		for i := range run.Positions {
			run.Positions[i] += in.rows
		}
	}
	in.Runs = append(in.Runs, other.Runs...)
	in.rows += other.rows
	in.LeftOut = append(in.LeftOut, other.LeftOut...)
	for _, note := range other.Notes { // of which it has kept only so many
		if !slices.Contains(in.Notes, note) {
			in.Reportf("%s", note)
		}
	}
}

// RowCount is the number of rows placed so far.
func (in *Input) RowCount() int { return in.rows }

const maxNotes = 20

// Notef keeps each note once, and only so many.
func (in *Input) Notef(format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	switch {
	case len(in.Notes)-in.reports > maxNotes || slices.Contains(in.Notes, note):
	case len(in.Notes)-in.reports == maxNotes:
		in.Notes = append(in.Notes, "further notes are left out")
	default:
		in.Notes = append(in.Notes, note)
	}
}

// Reportf adds a note that is never left out, since it accounts for a part of the input.
func (in *Input) Reportf(format string, args ...any) {
	in.Notes = append(in.Notes, fmt.Sprintf(format, args...))
	in.reports++
}

// NoResult says why a file that should have had a result has none.
func (in *Input) NoResult(reason string) {
	in.Nothing = fmt.Errorf("%w: %s", ErrNoMeasurement, reason)
}

// Accompanies says why a file is meant to have no result of its own.
func (in *Input) Accompanies(reason string) {
	in.Nothing = fmt.Errorf("%w: %s", ErrCompanion, reason)
}

// Withdraw drops the runs of a file that turns out to accompany another.
func (in *Input) Withdraw(format string, args ...any) {
	in.Runs = nil
	in.Notes = nil
	in.Accompanies(fmt.Sprintf(format, args...))
}

// Stem is a file's name without its extension.
func Stem(path string) string {
	name := Base(path)
	return cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name)
}

var packedExtension = lazy.MustCompile(`(?i)(\.(zip|tar|tgz|gz))+$`)

// Base is the name that a file or folder has once it is unpacked.
func Base(path string) string {
	name := filepath.Base(path)
	return cmp.Or(packedExtension.ReplaceAllString(name, ""), name)
}

// HeadSize is how much of a file's start shows its format.
const HeadSize = 64 << 10

// A LineReader takes every line of a file, without colours, and then its end.
type LineReader interface {
	Line(number int, text string) error
	End(number int) error
}
