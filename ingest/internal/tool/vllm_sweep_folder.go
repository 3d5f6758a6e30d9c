package tool

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// JoinSweeps makes one run of each server that a sweep started, with a point for each of the client's combinations.
// open, which may be nil, reads a file that is not among them.
func JoinSweeps(files []*File, open func(path string) *File) {
	sweeps := map[string][]*File{}
	for _, f := range files {
		if f.isUnlabelled() {
			f.Withdraw("the sweep has not added its settings to it, as it does when a result is finished")
		}
		top := f.folder()
		inCombination := f.combination() != ""
		switch {
		case inCombination:
			top = filepath.Dir(f.combination())
		case !isSweepFile(f.base()): // a summary that was renamed may lie beside another sweep's
			top = f.Path
		}
		if f.Err == nil && len(f.swept) > 0 || f.isDamaged() && inCombination && isSweepFile(f.base()) {
			sweeps[top] = append(sweeps[top], f)
		}
	}
	for top, parts := range sweeps {
		if len(parts) == 1 && parts[0].base() == "summary.csv" && open != nil {
			parts[0].preferOriginals(open)
		}
		if !holdBack(parts) {
			joinSweep(top, parts)
		}
	}
}

// isUnlabelled reports whether a result in a sweep's folder is still as vllm bench serve wrote it.
// The sweep's reading of it would be a second one.
func (f *File) isUnlabelled() bool {
	isResult := f.isOneResultOf(vllmJSON.Name) && isSweepFile(f.base())
	return isResult && f.InFolder && len(f.swept) == 0 && f.combination() != ""
}

// preferOriginals reads a summary's results from the folders beside it, whose names tell what was the server's.
func (f *File) preferOriginals(open func(path string) *File) {
	originals := map[string]*sweptResult{}
	entries, _ := os.ReadDir(f.folder()) // a summary in an archive has no folder
	for _, entry := range entries {
		if entry.IsDir() && combinationFolder.MatchString(entry.Name()) {
			for _, swept := range open(filepath.Join(f.folder(), entry.Name(), "summary.json")).swept {
				originals[swept.key()] = swept
			}
		}
	}
	f.Runs = f.unswept()
	for i, swept := range f.swept {
		f.swept[i] = cmp.Or(originals[swept.key()], swept)
	}
}

// sweepName leaves out the date, by which vLLM names a sweep's folder, so that its nights are one series.
func sweepName(top string) string {
	folder, _ := filepath.Abs(top) // without a working folder, the name is "."
	own := record.Base(folder)
	return cmp.Or(spelling.WithoutDate(own), spelling.WithoutDate(record.Base(filepath.Dir(folder))), own)
}

func joinSweep(top string, parts []*File) {
	// A result is in its own file and in two summaries, of which the CSV has least.
	rank := func(f *File) int { return slices.Index([]string{"summary.json", "summary.csv"}, f.base()) }
	slices.SortStableFunc(parts, func(a, b *File) int { return cmp.Compare(rank(a), rank(b)) })
	whole := parts[0]
	var results []*sweptResult
	var others []*record.Run
	seen := map[string]bool{}
	for _, f := range parts {
		for _, swept := range f.swept {
			key := swept.key()
			if !seen[key] {
				results = append(results, swept)
			}
			seen[key] = true
		}
		others = append(others, f.unswept()...)
		if f != whole {
			whole.takeOver(f)
		}
	}
	slices.SortStableFunc(results, func(a, b *sweptResult) int {
		return cmp.Or(a.row().StartedAt.Compare(b.row().StartedAt), cmp.Compare(a.number, b.number))
	})
	whole.Runs = others
	launches := map[string]*sweptLaunch{}
	for _, swept := range results {
		key := schema.HashID(swept.name, swept.arguments())
		if launches[key] == nil {
			launches[key] = newSweptLaunch(swept)
			whole.Runs = append(whole.Runs, launches[key].run)
		}
		launches[key].add(whole, swept)
	}
	if isSweepFile(whole.base()) {
		whole.Name = sweepName(top)
		if len(parts) > 1 || whole.InFolder {
			whole.Covers = top
		}
	}
}

// key is the same for each copy of a result.
func (s *sweptResult) key() string {
	return schema.HashID(s.number, s.row().StartedAt, fmt.Sprintf("%.9g", record.ValueOr(s.row().DurationS, 0)))
}

func (f *File) unswept() []*record.Run {
	swept := map[*record.Run]bool{}
	for _, result := range f.swept {
		swept[result.run] = true
	}
	return slices.DeleteFunc(slices.Clone(f.Runs), func(run *record.Run) bool { return swept[run] })
}

// A sweptLaunch collects the results of one server.
type sweptLaunch struct {
	run     *record.Run
	id      string
	points  map[string]int // by workload
	repeats map[int]int    // by point
}

func newSweptLaunch(first *sweptResult) *sweptLaunch {
	return &sweptLaunch{
		run:     &record.Run{Numbered: true, OneLaunch: true, Variant: first.variant(), Swept: first.arguments()},
		id:      schema.HashID(first.key(), first.arguments()),
		points:  map[string]int{},
		repeats: map[int]int{},
	}
}

func (l *sweptLaunch) add(f *File, swept *sweptResult) {
	row := *swept.row()
	row.InputTokens = cmp.Or(row.InputTokens, swept.run.Lengths.InputTokens)
	load := schema.HashID(row.Workload)
	if _, known := l.points[load]; !known {
		l.points[load] = len(l.points)
	}
	row.LaunchID = l.id
	row.SourceRow = schema.HashID(swept.key(), swept.arguments())
	row.Point = l.points[load]
	row.Repeat = l.repeats[row.Point]
	l.repeats[row.Point]++
	for _, request := range swept.run.Requests {
		request.Point = row.Point
		request.Repeat = row.Repeat
		l.run.Requests = append(l.run.Requests, request)
	}
	f.Place(l.run, row)
}
