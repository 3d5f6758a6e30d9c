package sharing

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"perfdb/internal/warehouse/remote"
	"perfdb/internal/warehouse/store"
)

// A Transfer says what a push or a pull did, also where it ended early.
type Transfer struct {
	remote.Report
	Location   remote.Location
	Finished   bool // it went through every run, though it may have left damaged ones out
	Remembered bool // Location is the default from now on
	direction  direction
}

type direction struct{ verb, preposition string }

var (
	pushing = direction{"push", "to"}
	pulling = direction{"pull", "from"}
)

// The kinds of change, with their words for people and their JSON keys.
var changeNames = []struct {
	kind              store.Change
	prefix, noun, key string
}{
	{store.Added, "", "new run", "added"},
	{store.Corrected, "", "correction", "corrected"},
	{store.Removed, "", "removal", "removed"},
	{store.Restored, "", "restored run", "restored"},
	{store.Completed, "missing files of ", "run", "completed"},
}

// Summary says what moved, as "pushed 2 new runs (48 kB) to s3://team".
func (t Transfer) Summary() string {
	var phrases []string
	for _, name := range changeNames {
		if count := t.Count(name.kind); count > 0 {
			phrases = append(phrases, name.prefix+english.Plural(count, name.noun, ""))
		}
	}
	where := t.direction.preposition + " " + t.Location.String()
	if len(phrases) == 0 {
		return fmt.Sprintf("%sed nothing new %s, which holds %s", t.direction.verb, where, english.Plural(t.Shared, "run", ""))
	}
	size := humanize.Bytes(uint64(t.Bytes))
	return fmt.Sprintf("%sed %s (%s) %s", t.direction.verb, strings.Join(phrases, ", "), size, where)
}

// Record gives the same for a program, as a table of one row.
func (t Transfer) Record() (columns []string, rows [][]any) {
	columns = []string{"remote"}
	row := []any{t.Location.String()}
	for _, name := range changeNames {
		columns = append(columns, name.key)
		row = append(row, int64(t.Count(name.kind)))
	}
	columns = append(columns, "bytes", "remote_runs")
	row = append(row, t.Bytes, int64(t.Shared))
	return columns, [][]any{row}
}
