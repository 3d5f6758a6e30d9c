// Package warehouse says how use cases and pages read runs. Package query does
// the reading; keeping the interface here keeps DuckDB out of its callers.
package warehouse

import (
	"context"
	"errors"

	"perfdb/schema"
)

// ErrNoMatch is in the chain of the error for a well-formed REF that selects no run.
var ErrNoMatch = errors.New("no run matches")

// A Reader sees the warehouse as it was at its first use, or at the last Refresh.
type Reader interface {
	// Select returns every run that a REF stands for.
	Select(ctx context.Context, ref string) (schema.Selection, error)
	// Skim is Select with few columns, for thousands of runs. Besides those named, a row has the setup and
	// workload of the newest row with its config_id and workload_id. An empty REF is the whole warehouse.
	Skim(ctx context.Context, ref string, columns ...string) ([]schema.Result, error)
	// List returns one page of a REF's runs, and how many it has in all. An empty REF is the whole warehouse.
	List(ctx context.Context, ref string, page Page) (runs [][]schema.Result, total int, err error)
	// Related returns the rows from which a comparison learns the noise.
	Related(ctx context.Context, rows []schema.Result) ([]schema.Result, error)
	// Names returns the distinct names of the runs, in order.
	Names(ctx context.Context) ([]string, error)
	ScanRequests(ctx context.Context, runID string, visit func(...schema.Request) error) error
	ScanSamples(ctx context.Context, runID string, visit func(...schema.Sample) error) error
	// ScanProbes gives no rows for a run that has none stored, and an error for a damaged file.
	ScanProbes(ctx context.Context, runID string, visit func(...schema.Probe) error) error
	// Whole returns a reader that also sees the results of the runs which pulls have left on their
	// remotes, until Refresh. The error is a PartialError where it is not known which those are.
	Whole() (Reader, error)
	// LeftOn returns the URL of the remote that has such a run, or "" for one that is here.
	LeftOn(runID string) string
	// Refresh makes it see the runs as they are now.
	Refresh()
	// Problems names the files that were skipped since.
	Problems() []string
}

// A Page is a part of a list of runs. The zero Page is all of it, newest first.
type Page struct {
	SortBy    string // a column of results; a metric ranks a run by the mean of the repeats at its best point
	Ascending bool   // of SortBy
	// GuessLast puts the runs whose date is only that of their file after those with a date of their own.
	GuessLast bool
	// IsFilter reads the REF only as a filter, which may select nothing.
	IsFilter bool
	Skip     int
	Limit    int // 0 is none
}

type gateKey struct{}

// ForGate marks a read as a gate's, so that a folder REF fails where it would skip its newest file.
func ForGate(ctx context.Context) context.Context { return context.WithValue(ctx, gateKey{}, true) }

// IsForGate reports whether ctx comes from ForGate.
func IsForGate(ctx context.Context) bool { return ctx.Value(gateKey{}) != nil }

// A Value is a text that some runs have in a column.
type Value struct {
	Text string
	Runs int
}
