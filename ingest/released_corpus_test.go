package ingest

import (
	"strings"
	"testing"
	"time"

	"perfdb/ingest/internal/record"
	"perfdb/schema"
)

// valuesOf sums up every column that perfdb 0.1.0 had, apart from the name and the times that an import chooses.
func valuesOf(run []schema.Result) string {
	var hashes []any
	for _, row := range run {
		row.Name, row.UpdatedAt = "", time.Time{}
		if row.DateIsGuessed() {
			row.StartedAt = time.Time{}
		}
		hashes = append(hashes, row.Point, record.Hash(&row))
	}
	return schema.HashID(hashes...)
}

// testdata/released/corpus.txt has the id and the valuesOf of each run that perfdb 0.1.0 stored of the corpus.
func TestCorpusKeepsItsReleasedIDsAndValues(t *testing.T) {
	files := ReadPaths([]string{folderFrom(t, "PERFDB_CORPUS")}, Options{NameByFolder: true})
	released := map[string]string{}
	for line := range strings.Lines(fixture(t, "released/corpus.txt")) {
		runID, values, _ := strings.Cut(strings.TrimSpace(line), " ")
		released[runID] = values
	}
	for _, file := range files {
		for _, run := range file.Runs {
			runID := run.Results[0].RunID
			want, known := released[runID]
			delete(released, runID)
			switch {
			case !known:
				t.Errorf("%s gives the run %s, which perfdb 0.1.0 did not", file.Path, runID)
			case valuesOf(run.Results) != want:
				t.Errorf("%s: run %s has other values than in perfdb 0.1.0", file.Path, runID)
			}
		}
	}
	if len(released) > 0 {
		t.Errorf("%d runs of perfdb 0.1.0 are no longer read: %v", len(released), released)
	}
}
