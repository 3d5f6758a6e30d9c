package ingest

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func folderFrom(t *testing.T, variable string) string {
	t.Helper()
	folder := os.Getenv(variable)
	if folder == "" {
		t.Skipf("set %s to the folder of public files", variable)
	}
	return folder
}

// EXPECTED.tsv has path, position in the file, column and value.
func TestCorpus(t *testing.T) {
	corpus := folderFrom(t, "PERFDB_CORPUS")
	table, err := os.ReadFile(filepath.Join(corpus, "EXPECTED.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	expected := map[string][][]string{}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		cells := strings.Split(line, "\t")
		expected[cells[0]] = append(expected[cells[0]], cells[1:])
	}
	// The list dates from when a README's Metric and Value table was not read.
	for recipe, speed := range map[string]string{"llama-70b-fp8": "4937", "qwen3-32b-fp8": "16181", "qwen3-32b-nvfp4": "27300"} {
		if path := "recipe-readme/g4-" + recipe + "/README.md"; expected[path] == nil {
			expected[path] = [][]string{{"0", "output_tok_s", speed}}
		}
	}
	err = fs.WalkDir(os.DirFS(corpus), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			checkCorpusFile(t, ReadPaths([]string{filepath.Join(corpus, path)}, Options{})[0], expected[path])
			delete(expected, path)
		}
		return err
	})
	if err != nil || len(expected) > 0 {
		t.Errorf("%d files were not read: %v", len(expected), err)
	}
}

func checkCorpusFile(t *testing.T, file File, expected [][]string) {
	rows := file.Rows()
	if len(expected) == 0 && (len(rows) > 0 || !skipped(file)) {
		t.Errorf("%s holds no measurement, but gave %d rows and the error %v", file.Path, len(rows), file.Err)
	}
	last := -1
	for _, cells := range expected {
		position, _ := strconv.Atoi(cells[0])
		if last = max(last, position); position >= len(rows) {
			t.Errorf("%s has no row %d: %v", file.Path, position, file.Err)
			return
		}
		if got := cell(&rows[position], cells[1]); !sameValue(got, cells[2]) {
			t.Errorf("%s row %d: %s is %s, want %s", file.Path, position, cells[1], got, cells[2])
		}
	}
	if len(rows) != last+1 {
		t.Errorf("%s has %d rows, want %d", file.Path, len(rows), last+1)
	}
}

func sameValue(got, want string) bool {
	a, errA := strconv.ParseFloat(got, 64)
	b, errB := strconv.ParseFloat(want, 64)
	return got == want || errA == nil && errB == nil && math.Abs(a-b) <= 1e-6*math.Abs(b)
}
