package schema

import (
	"cmp"
	"slices"
)

// A Selection is what a REF stands for.
type Selection struct {
	Ref    string   // as the user wrote it
	Single bool     // the REF names one run: an id, latest, or NAME~N
	Rows   []Result // every row of the selected runs, in the order of SortResults

	FromFiles bool // the REF is a path, and the runs are not stored
}

// Runs splits the rows by run, oldest first.
func (s Selection) Runs() [][]Result {
	return SplitRuns(s.Rows)
}

// Newest returns the rows of the newest run, or nil if there is none.
func (s Selection) Newest() []Result {
	runs := s.Runs()
	if len(runs) == 0 {
		return nil
	}
	return runs[len(runs)-1]
}

// SortResults puts the oldest run first, and each run's rows in order of point
// and repeat. A run with no start time is older than any other.
func SortResults(rows []Result) {
	slices.SortStableFunc(rows, func(a, b Result) int { return CompareResults(&a, &b) })
}

// CompareResults is the order of SortResults.
func CompareResults(a, b *Result) int {
	if order := a.StartedAt.Compare(b.StartedAt); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.RunID, b.RunID), cmp.Compare(a.Point, b.Point), cmp.Compare(a.Repeat, b.Repeat))
}

// SplitRuns cuts sorted rows wherever the run changes. The parts share rows' memory.
func SplitRuns(rows []Result) [][]Result {
	var runs [][]Result
	for start, i := 0, 1; i <= len(rows); i++ {
		if i == len(rows) || rows[i].RunID != rows[start].RunID {
			runs = append(runs, rows[start:i:i])
			start = i
		}
	}
	return runs
}
