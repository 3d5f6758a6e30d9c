package ingest

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"perfdb/schema"
)

// A draft collects what one input holds, before options and ids are applied.
type draft struct {
	*settings
	path     string
	covers   string          // the folder, if the runs come from several of its files
	absorbed bool            // into another file's run
	name     string          // for runs that have none
	modified time.Time       // for runs that have no date
	inFolder bool            // found by walking a folder, not named
	lengths  schema.Workload // in the name, for runs that have none

	format  string
	runs    []*run
	rows    int
	notes   []string
	noted   map[string]bool
	nothing string // why a known format gave no run
	err     error

	tables   *tableRuns   // rows that are still being grouped into runs
	lastRows *tableReader // for the keys of the last JSON row
	requests *requestLog  // a file of requests alone
	config   *node        // a tool's config, for the reports beside it
}

// A run is the rows of one run, in the file's order.
type run struct {
	rows      []schema.Result
	positions []int // of each row in its file
	requests  []schema.Request
	numbered  bool // the rows have their point and repeat
	exported  bool // whole rows that perfdb wrote, to be kept as they are
}

// add records a run that a tool measured. A request's Point indexes rows.
func (d *draft) add(requests []schema.Request, rows ...schema.Result) {
	if len(rows) == 0 {
		return
	}
	r := &run{requests: requests}
	for i := range rows {
		settle(&rows[i])
		d.place(r, rows[i])
	}
	d.runs = append(d.runs, r)
}

func (d *draft) place(r *run, row schema.Result) {
	r.rows, r.positions = append(r.rows, row), append(r.positions, d.rows)
	d.rows++
}

const maxNotes = 20

// notef keeps each note once, and only so many.
func (d *draft) notef(format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	if d.noted == nil {
		d.noted = map[string]bool{}
	}
	switch {
	case d.noted[note] || len(d.notes) > maxNotes:
	case len(d.notes) == maxNotes:
		d.notes = append(d.notes, "further notes are left out")
	default:
		d.noted[note] = true
		d.notes = append(d.notes, note)
	}
}

// withdraw drops the draft's runs, and says why.
func (d *draft) withdraw(format string, args ...any) {
	d.runs, d.notes, d.nothing = nil, nil, fmt.Sprintf(format, args...)
}

// absorb marks a file whose content went into another's run.
func (d *draft) absorb() { d.runs, d.absorbed = nil, true }

func (d *draft) shownPath() string { return cmp.Or(d.covers, d.path) }

func (d *draft) base() string { return filepath.Base(d.path) }

func stem(path string) string {
	name := filepath.Base(path)
	if short := strings.TrimSuffix(name, filepath.Ext(name)); short != "" {
		return short
	}
	return name
}

// listOf writes "a, b and c".
func listOf(items []string, conjunction string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " " + conjunction + " " + items[len(items)-1]
}

// quoted writes the first few items in quotes.
func quoted(items []string) string {
	const most = 12
	shown := slices.Clone(items[:min(len(items), most)])
	for i, item := range shown {
		shown[i] = fmt.Sprintf("%.60q", item)
	}
	if len(items) > most {
		shown = append(shown, fmt.Sprintf("%d more", len(items)-most))
	}
	return listOf(shown, "and")
}
