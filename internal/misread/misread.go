// Package misread recognises a stored run as another reading of a file that is being imported.
//
// Such a run has another id, and perhaps other points, and the first release stored no path. So it
// is known by its figures: each must be a number of one of the file's rows, in whatever column. Since
// two honest runs can share round figures, something else must also tie it to the file, and nothing
// that it says of its date, setup, load or tags may contradict the file.
package misread

import (
	"slices"
	"time"

	"perfdb/schema"
)

// A File is today's reading of an input.
type File struct {
	Path     string            // as source_path has it
	Names    []string          // its own, for runs that have none, and then those of its parts
	Modified time.Time         // the date that they get in the same case
	Runs     [][]schema.Result // without what the user's options add; see PutOffPlain
	LeftOut  []LeftOut

	load     func(run int)
	lines    []line
	byNumber map[number][]int // places in lines
}

// A LeftOut is a row or a result that an earlier perfdb stored and that is no
// measurement, such as a table's Max row or a warm-up.
type LeftOut struct {
	Label   string
	Numbers []float64
}

// A line is a row of the file.
type line struct {
	numbers numberSet
	label   string
	run     int
	row     *schema.Result // nil if it is left out
}

// A Stored is a run that was imported before.
type Stored struct {
	Rows   []schema.Result
	Edited bool // since it was imported, so what it says of itself may be a correction
}

// A Match is a stored run with the line of the file from which each of its rows was read.
type Match struct {
	Stored
	file  *File
	lines []*line // nil for a row without figures
}

func (f *File) index() {
	if f.byNumber != nil {
		return
	}
	for run := range f.Runs {
		rows := Load(f, run)
		for i := range rows {
			row := &rows[i]
			f.lines = append(f.lines, line{numbers: setOf(Numbers(row)), label: row.Name, run: run, row: row})
		}
	}
	for _, left := range f.LeftOut {
		f.lines = append(f.lines, line{numbers: setOf(left.Numbers), label: left.Label})
	}
	f.byNumber = map[number][]int{}
	for place, l := range f.lines {
		for x := range l.numbers {
			f.byNumber[x] = append(f.byNumber[x], place)
		}
	}
}

// An Index finds the files that may hold a stored row.
type Index struct {
	files    []*File
	byNumber map[number][]*File
}

// NewIndex returns an index that is built at its first use.
func NewIndex(files []*File) *Index { return &Index{files: files} }

// MayHold returns the files that have one of a row's figures, if each figure is in some file. It reads only Columns.
func (x *Index) MayHold(row *schema.Result) []*File {
	if x.byNumber == nil {
		x.byNumber = map[number][]*File{}
		for _, f := range x.files {
			f.index()
			for n := range f.byNumber {
				x.byNumber[n] = append(x.byNumber[n], f)
			}
		}
	}
	return rarest(figuresOf(row), x.byNumber)
}

// rarest returns the holders of the figure that has the fewest. A latency
// counts only where there is no other, as today's reading may have dropped it.
func rarest[T any](figures []figure, holders map[number][]T) []T {
	if slices.ContainsFunc(figures, isNeverDropped) {
		figures = slices.DeleteFunc(slices.Clone(figures), func(f figure) bool { return !isNeverDropped(f) })
	}
	var fewest []T
	for i, f := range figures {
		found := holders[f.spellings[0]]
		for _, x := range f.spellings[1:] {
			if len(holders[x]) > 0 && x != f.spellings[0] {
				found = slices.Concat(found, holders[x])
			}
		}
		if i == 0 || len(found) < len(fewest) {
			fewest = found
		}
	}
	return fewest
}

// isNeverDropped is false for the timings that an import leaves out where they cannot be true.
func isNeverDropped(f figure) bool {
	return f.metric.Family == "" && f.metric.Name != "steady_output_tok_s" && f.metric.Name != "goodput_per_s"
}

func (l *line) has(figures []figure) bool {
	mayLackTimings := l.row != nil && len(l.row.Warnings) > 0 && l.row.TTFTP50 == nil && l.row.TPOTP50 == nil
	for _, f := range figures {
		found := slices.ContainsFunc(f.spellings, func(x number) bool { return l.numbers[x] })
		if !found && (isNeverDropped(f) || !mayLackTimings) {
			return false
		}
	}
	return true
}

// Match reports whether a stored run is another reading of the file.
func (f *File) Match(stored Stored) (*Match, bool) {
	f.index()
	m := &Match{Stored: stored, file: f, lines: make([]*line, len(stored.Rows))}
	type use struct {
		line   *line
		figure number // two rows may have become one line, but not two repeats
	}
	used := map[use]bool{}
	for i := range stored.Rows {
		row := &stored.Rows[i]
		figures := figuresOf(row)
		if len(figures) == 0 {
			continue
		}
		for _, place := range rarest(figures, f.byNumber) {
			l := &f.lines[place]
			if used[use{l, figures[0].spellings[0]}] || !l.has(figures) {
				continue
			}
			if m.lines[i] == nil || l.likeness(row) > m.lines[i].likeness(row) {
				m.lines[i] = l
			}
		}
		if m.lines[i] == nil {
			return nil, false
		}
		used[use{m.lines[i], figures[0].spellings[0]}] = true
	}
	return m, len(used) > 0 && m.isOneMeasurement()
}

// likeness chooses among lines with the same figures.
func (l *line) likeness(row *schema.Result) int {
	shared := 0
	if l.label == row.Name {
		shared++
	}
	for x := range setOf(Numbers(row)) {
		if l.numbers[x] {
			shared++
		}
	}
	return shared
}

// SameRun is the Match of a stored run that has the id of one of the file's.
func (f *File) SameRun(stored Stored, run int) *Match {
	m := &Match{Stored: stored, file: f, lines: make([]*line, len(stored.Rows))}
	for i := range min(len(stored.Rows), len(Load(f, run))) {
		row := &f.Runs[run][i]
		m.lines[i] = &line{numbers: setOf(Numbers(row)), label: row.Name, run: run, row: row}
	}
	return m
}

// Successors returns the places in File.Runs of the runs that hold the stored run's
// measurements now. There is none if today's reading leaves them all out.
func (m *Match) Successors() []int {
	var runs []int
	for _, l := range m.lines {
		if l != nil && l.row != nil && !slices.Contains(runs, l.run) {
			runs = append(runs, l.run)
		}
	}
	return runs
}

// Covered counts the rows of a successor that the stored run has, however it read them.
func (m *Match) Covered(run int) int {
	rows := map[*schema.Result]bool{}
	for _, l := range m.lines {
		if l != nil && l.row != nil && l.run == run {
			rows[l.row] = true
		}
	}
	return len(rows)
}
