package importing

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "perfdb/internal/heap" // collects garbage as the program does
	"perfdb/internal/warehouse"
	"perfdb/internal/warehouse/store"
)

var monday = time.Date(2026, 3, 2, 3, 0, 0, 0, time.UTC)

// result is a made-up file of vllm bench serve, with any further members.
func result(started time.Time, members string) string {
	return fmt.Sprintf(`{"date": %q, "completed": 1, "duration": 2, "output_throughput": 50%s}`,
		started.Format("20060102-150405"), members)
}

func write(t *testing.T, folder, name, text string, modified time.Time) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := errors.Join(os.WriteFile(path, []byte(text), 0o600), os.Chtimes(path, modified, modified)); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, text)
	writer.Close()
	return packed.String()
}

func read(t *testing.T, request Request) (*Batch, *store.Warehouse) {
	t.Helper()
	stored, err := store.Open(filepath.Join(t.TempDir(), "db"))
	if err != nil {
		t.Fatal(err)
	}
	batch, err := Read(t.Context(), stored, request)
	if err != nil {
		t.Fatal(err)
	}
	return batch, stored
}

func TestARunInTwoFilesIsStoredOnceWithItsRequests(t *testing.T) {
	folder := t.TempDir()
	write(t, folder, "a.json", result(monday, ""), monday)
	write(t, folder, "b.json", result(monday, `, "input_lens": [8], "output_lens": [100]`), monday)
	batch, stored := read(t, Request{Paths: []string{folder}})
	if len(batch.Runs) != 1 || batch.Repeated != 1 || len(batch.Runs[0].Requests) != 1 {
		t.Fatalf("%d repeated, and the runs %+v", batch.Repeated, batch.Runs)
	}
	batch.Preview(stored)
	for _, want := range []store.State{store.Absent, store.Stored} {
		if err := batch.Store(stored); err != nil || batch.Runs[0].Before != want {
			t.Errorf("the run was %v, want %v; the error is %v", batch.Runs[0].Before, want, err)
		}
	}
}

func TestInputsKeepTheirOrder(t *testing.T) {
	folder := t.TempDir()
	first := write(t, folder, "z.json", result(monday.AddDate(0, 0, 2), ""), monday)
	last := write(t, folder, "a.json", result(monday.AddDate(0, 0, 1), ""), monday)
	batch, _ := read(t, Request{Paths: []string{first, "-", last, "-"}, Stdin: strings.NewReader(result(monday, ""))})
	var names []string
	for _, row := range batch.Rows() {
		names = append(names, row.Name)
	}
	if !slices.Equal(names, []string{"z", "stdin", "a"}) {
		t.Errorf("the rows are %q", names)
	}
}

func TestAnUnknownFileIsRefusedOnlyIfNamed(t *testing.T) {
	folder := t.TempDir()
	notes := write(t, folder, "notes.txt", "Measured on Monday.", monday)
	for path, want := range map[string]bool{folder: false, notes: true} {
		if batch, _ := read(t, Request{Paths: []string{path}}); batch.Files[0].Refused != want {
			t.Errorf("importing %s refuses the file: %v", path, !want)
		}
	}
}

func TestReadingStopsWithItsContext(t *testing.T) {
	_, stored := read(t, Request{})
	pipe, writer := io.Pipe()
	defer writer.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, stored, Request{Paths: []string{"-"}, Stdin: pipe}); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

func TestDatesInTheFuture(t *testing.T) {
	for ahead, want := range map[time.Duration]int{-time.Hour: 0, time.Minute: 0, 30 * time.Minute: 1, 8 * time.Hour: 1} {
		batch, _ := read(t, Request{Paths: []string{"-"}, Stdin: strings.NewReader(result(monday.Add(ahead), ""))})
		if got := len(batch.inFuture(monday)); got != want {
			t.Errorf("%v ahead: %d runs are in the future", ahead, got)
		}
	}
}

func TestAGateNeverFallsBackToAnOlderFile(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		name, text string
		after      time.Duration // the folder's one result
		lost       bool
	}{
		{"tuesday.json", "", day, true},
		{"tuesday.log", "", day, true},
		{"tuesday", "", day, true},
		{"tuesday.json.gz", gzipped(""), day, true},
		{"tuesday.json.zst", "\x28\xb5\x2f\xfd\x00", day, true},
		{"tuesday.json", strings.Repeat("\x00", 512), day, true},
		{"tuesday.json", "Traceback (most recent call last):", day, true},
		{"tuesday.json", `{"error": "connection refused"}`, day, true},
		{"tuesday.json", `{"reportFormat": "CTRF", "results": {"tests": []}}`, day, true},
		{"tuesday.csv", "name,output_tok_s\n", day, true},
		{"friday.json", "", day, true},
		{"tuesday.json", "", -time.Second, true},

		{"friday.json", "", -time.Second, false},
		{"sunday.json", "", -day, false},
		{"monday.csv", "Run Info,Run Info,\n", day, false},
		{"monday.err", "", day, false},
		{"phase_manifest.json", `{"phases": []}`, day, false},
		{"README", "Nightly results.", day, false},
		{"server.log", "Shutting down.", day, false},
		{"chart.png", "\x89PNG\x00", day, false},
		{"baseline.json", `{"limits": []}`, day, false},
		{"monday.pytorch.json", `[{"benchmark": {}}]`, day, false},
		{"config.json", `{"load": {}, "api": {}}`, day, false},
	} {
		folder := t.TempDir()
		write(t, folder, "monday.json", result(monday, ""), monday)
		path := write(t, folder, c.name, c.text, monday.Add(c.after))
		_, _, err := ReadRef(warehouse.ForGate(t.Context()), folder, nil)
		if (err != nil) != c.lost || c.lost && !strings.Contains(err.Error(), path) {
			t.Errorf("%s with %.20q, %v later: a gate gets the error %v", c.name, c.text, c.after, err)
		}
		batch, warnings, err := ReadRef(t.Context(), folder, nil)
		if err != nil || len(batch.Runs) != 1 || (len(warnings) == 1) != c.lost {
			t.Errorf("%s with %.20q, %v later: the warnings %q and the error %v", c.name, c.text, c.after, warnings, err)
		}
	}
}

func TestAGateReadsACompressedResult(t *testing.T) {
	tuesday := monday.AddDate(0, 0, 1)
	for _, name := range []string{"tuesday.json.gz", "tuesday.json"} {
		folder := t.TempDir()
		write(t, folder, "monday.json", result(monday, ""), monday)
		write(t, folder, name, gzipped(result(tuesday, "")), tuesday)
		batch, _, err := ReadRef(warehouse.ForGate(t.Context()), folder, nil)
		if err != nil || len(batch.Runs) != 2 {
			t.Errorf("%s: got %+v and the error %v", name, batch, err)
		}
	}
}

func TestALogWithoutItsResultStopsAGateOnLogs(t *testing.T) {
	folder := t.TempDir()
	write(t, folder, "monday.log", "Inference throughput: 900 tokens/sec\n", monday)
	write(t, folder, "tuesday.log", "Connection refused\n", monday.AddDate(0, 0, 1))
	if _, _, err := ReadRef(warehouse.ForGate(t.Context()), folder, nil); err == nil || !strings.Contains(err.Error(), "tuesday") {
		t.Errorf("the error is %v", err)
	}
}

func TestAREFSaysWhenItNeedsAFlagOfImport(t *testing.T) {
	for text, want := range map[string]bool{
		"name;output_tok_s\na;1,030\n":      true,
		"date,output_tok_s\n03/04/2026,5\n": true,
		"name,Speed\na,5\n":                 true,
		"name,TTFT\na,0.5\n":                true,
		"name,output_tok_s\na,fast\n":       true,
		"name,output_tok_s\nb\xe9,5\n":      true,
		"phase,output_tok_s\nwarm --up,5\n": false,
	} {
		_, _, err := ReadRef(t.Context(), write(t, t.TempDir(), "table.csv", text, monday), nil)
		if err == nil || strings.Contains(err.Error(), "import the file first") != want {
			t.Errorf("%q: the error is %v", text, err)
		}
	}
}
