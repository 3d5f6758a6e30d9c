package stats

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func readRecords(t *testing.T, path string, separator rune) [][]string {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma = separator
	records, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return records[1:]
}

func TestStepsOnLabelledSeries(t *testing.T) {
	folder := os.Getenv("PERFDB_CORPUS_SERIES")
	if folder == "" {
		t.Skip("set PERFDB_CORPUS_SERIES to a folder of real series with their LABELS.tsv")
	}
	var hits, found, labelled int
	for _, label := range readRecords(t, filepath.Join(folder, "LABELS.tsv"), '\t') {
		var values []float64
		for _, record := range readRecords(t, filepath.Join(folder, label[0]), ',') {
			value, err := strconv.ParseFloat(record[1], 64)
			if err != nil {
				t.Fatal(err)
			}
			values = append(values, math.Log(value))
		}
		steps := Follow(values).Steps
		t.Logf("%s: labelled %s, found %d", label[0], label[1], len(steps))
		found += len(steps)
		for text := range strings.SplitSeq(label[1], ",") {
			at, err := strconv.Atoi(text)
			if err != nil {
				continue // "-": no change
			}
			labelled++
			if i := slices.IndexFunc(steps, func(s Step) bool { return max(s.At-at, at-s.At) <= 5 }); i >= 0 {
				steps = slices.Delete(steps, i, i+1)
				hits++
			}
		}
	}
	f1 := 2 * float64(hits) / float64(found+labelled)
	t.Logf("F1 %.2f: %d of %d labels, %d found in all", f1, hits, labelled, found)
	if !(f1 >= 0.85) {
		t.Errorf("F1 is %.2f, want at least 0.85", f1)
	}
}
