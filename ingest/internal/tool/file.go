package tool

import (
	"cmp"

	"perfdb/ingest/internal/record"
	"perfdb/internal/plan/inferenceperf"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// A File is an input, with what the files of one run need to find each other.
type File struct {
	*record.Input
	Decimal string // "point", "comma" or "", for a tool's CSV
	// FillSetup gives a user's own label to the column of the setup that it names, if any.
	FillSetup func(row *schema.Result, name, value string)

	Covers   string // the folder, if the runs come from several of its files
	Absorbed bool   // into another file's run

	requests *requestLog           // a file of requests alone
	config   *inferenceperf.Config // a tool's config, for the reports beside it
	settings arguments             // the same, where they are flat
	printed  labels                // figures that the files beside it complete
	swept    []*sweptResult
}

// ShownPath is what messages call the file.
func (f *File) ShownPath() string { return cmp.Or(f.Covers, f.Path) }

// IsRequestLog reports whether the file has requests without their summary.
func (f *File) IsRequestLog() bool { return f.requests != nil }

// absorb marks a file whose content went into another's run.
func (f *File) absorb() {
	f.Runs = nil
	f.Absorbed = true
}

func (f *File) base() string { return record.Base(f.Path) }

// skipResult says why a printed result gives no run, whether or not others do.
func (f *File) skipResult(line int, reason string) {
	f.NoResult(reason)
	f.Notef("line %d: skipped a result: %s", line, reason)
}

// label keeps a user's own pair as a tag. One that names a column of the setup fills it too.
func (f *File) label(row *schema.Result, name, value string) {
	record.Tag(row, name, value)
	if !spelling.IsBlank(value) {
		f.FillSetup(row, name, value)
	}
}
