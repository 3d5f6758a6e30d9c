package tool

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"perfdb/ingest/internal/record"
	"perfdb/schema"
)

// Join makes one run of the files that a tool wrote for it. folders has the inputs
// of each folder, and open reads a file that is not among them.
func Join(folders map[string][]*File, open func(path string) *File) {
	var all []*File
	for _, path := range slices.Sorted(maps.Keys(folders)) {
		joinInferencePerf(folders[path], open)
		joinGenAIBench(folders[path], open)
		all = append(all, folders[path]...)
	}
	joinEvalScope(folders, open)
	JoinSweeps(all, open)
}

func (f *File) folder() string { return filepath.Dir(f.Path) }

func (f *File) isDamaged() bool { return f.Err != nil && !errors.Is(f.Err, record.ErrUnknownFormat) }

func (f *File) isOneResultOf(format string) bool {
	return f.Err == nil && f.Format == format && len(f.Runs) == 1
}

// beside returns the file of that name in f's folder, whether or not it is among the inputs.
func (f *File) beside(name string, folder []*File, open func(path string) *File) *File {
	if i := slices.IndexFunc(folder, func(other *File) bool { return other.base() == name }); i >= 0 {
		return folder[i]
	}
	return open(filepath.Join(f.folder(), name))
}

// nameAfter names and shows a run by the folder that it is spread over.
func (f *File) nameAfter(folder string) {
	absolute, _ := filepath.Abs(folder) // without a working folder, the name is "."
	f.Name = record.Base(absolute)
	f.Covers = folder
}

// holdBack withdraws the parts of a run if one of them is damaged, since the
// rest would be stored under another id than the whole.
func holdBack(parts []*File) bool {
	i := slices.IndexFunc(parts, (*File).isDamaged)
	if i < 0 {
		return false
	}
	for _, f := range parts {
		f.Withdraw("its run is incomplete until %s is mended or removed", parts[i].Path)
	}
	return true
}

// joinPoints moves files of one point each into one run, in that order, and returns its file.
func joinPoints(points []*File, order func(a, b *schema.Result) int) *File {
	if len(points) == 0 || holdBack(points) {
		return nil
	}
	slices.SortStableFunc(points, func(a, b *File) int { return order(&a.Runs[0].Rows[0], &b.Runs[0].Rows[0]) })
	for _, f := range points { // a later point may be sorted before it
		row := &f.Runs[0].Rows[0]
		row.SourceRow = record.Hash(row)
	}
	whole, run := points[0], points[0].Runs[0]
	for _, f := range points[1:] {
		run.Requests = append(run.Requests, inOrder(f.Runs[0].Requests, len(run.Rows))...)
		whole.Extend(run, f.Runs[0])
		whole.takeOver(f)
	}
	return whole
}

// takeOver absorbs a file whose rows went into f's runs.
func (f *File) takeOver(other *File) {
	for _, note := range other.Notes {
		f.Notef("%s", note)
	}
	f.LeftOut = append(f.LeftOut, other.LeftOut...)
	other.absorb()
}

func byLengthsAndLoad(a, b *schema.Result) int {
	return cmp.Or(
		cmp.Compare(record.ValueOr(a.InputTokens, 0), record.ValueOr(b.InputTokens, 0)),
		cmp.Compare(record.ValueOr(a.OutputTokens, 0), record.ValueOr(b.OutputTokens, 0)),
		cmp.Compare(a.Options["scenario"], b.Options["scenario"]),
		byLoad(a, b),
	)
}

func byLoad(a, b *schema.Result) int {
	return cmp.Or(
		cmp.Compare(record.ValueOr(a.Concurrency, 0), record.ValueOr(b.Concurrency, 0)),
		cmp.Compare(record.ValueOr(a.Rate, 0), record.ValueOr(b.Rate, 0)),
	)
}
