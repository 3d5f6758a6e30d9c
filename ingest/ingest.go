// Package ingest reads other tools' benchmark results, tables and perfdb's own
// output into schema rows. A format is recognised by content, and every figure
// lands in the column that has its meaning, whatever the tool calls it.
//
// Nothing is stored or executed, and secrets are dropped. A run's id depends
// only on the values read, so reading it twice gives the same id.
package ingest

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"time"

	"perfdb/ingest/internal/record"
	"perfdb/ingest/internal/tool"
	"perfdb/internal/misread"
	"perfdb/schema"
)

// MaxFileSize is the limit on one input, in bytes.
const MaxFileSize = 2 << 30

var (
	// ErrUnknownFormat marks an input that is no result file.
	ErrUnknownFormat = record.ErrUnknownFormat
	// ErrNoMeasurement marks an input of a known format that adds no run, such
	// as a config, a template, or a second copy of the file beside it.
	ErrNoMeasurement = record.ErrNoMeasurement
	// ErrCompanion is the ErrNoMeasurement of a file that is not meant to hold a
	// result of its own: a config, a warm-up or a copy.
	ErrCompanion = record.ErrCompanion
	// ErrNeedsOption marks an input that an option would make readable.
	ErrNeedsOption = record.ErrNeedsOption

	errTooLarge = errors.New("it is over the limit of 2 GiB; split it, or import the summary beside it")
)

// A File is what one input held. Either Runs or Err is set.
type File struct {
	Path   string // for a run that is spread over several files, their folder
	Format string // as people call it, such as "vllm bench serve JSON"
	// Modified is the time of the file, or of the archive's member. It is zero where that cannot be read.
	Modified time.Time
	Runs     []schema.Bundle
	Notes    []string // what the reader left out or had to assume
	// Err wraps ErrUnknownFormat or ErrNoMeasurement, or else says where and
	// how the input is damaged. It does not repeat Path.
	Err error
	// PathErr says why Options.Paths took nothing from the path of a file that has runs.
	PathErr error
	// Plain is the input without what the options add, for a caller that may have imported it before.
	// It is nil for perfdb's published results.
	Plain *Plain

	rows []placedRow
}

// Plain is an input as it tells of itself. Its runs are in the order of File.Runs.
type Plain struct {
	misread.File
	OwnID []bool // for each run, whether the input gave its id, as perfdb's own output does
	// ByPath are the runs with what Options.Paths adds, which is true of this input alone.
	ByPath [][]schema.Result
}

// A placedRow points into File.Runs, and knows its position in the file.
type placedRow struct {
	row      *schema.Result
	position int
}

// Rows returns the results of every run in the order that the file has them,
// which may interleave runs.
func (f File) Rows() []schema.Result {
	placed := slices.SortedStableFunc(slices.Values(f.rows), func(a, b placedRow) int {
		return cmp.Compare(a.position, b.position)
	})
	rows := make([]schema.Result, len(placed))
	for i, p := range placed {
		rows[i] = *p.row
	}
	return rows
}

// Read reads one input. Its runs are named after name, a file's name, unless
// the input or the options name them. Where it has no date, they started now.
func Read(r io.Reader, name string, options Options) File {
	settings, err := options.check()
	if err != nil {
		return File{Path: name, Err: err}
	}
	s := settings.newSource(record.Input{Path: name, Name: record.Stem(name)})
	s.modified = time.Now()
	s.sourcePath = "-"
	s.Err = s.readStream(r)
	tool.JoinSweeps([]*tool.File{s.File}, nil)
	return s.finish()
}
