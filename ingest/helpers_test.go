package ingest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "perfdb/internal/heap" // collects garbage as the program does
	"perfdb/schema"
)

func skipped(file File) bool {
	return errors.Is(file.Err, ErrUnknownFormat) || errors.Is(file.Err, ErrNoMeasurement)
}

// cell prints a column, or an entry such as tags.pr, of a row.
func cell(row *schema.Result, name string) string {
	name, entry, _ := strings.Cut(name, ".")
	column, ok := schema.Results.Column(name)
	if !ok {
		return "no column " + name
	}
	return printed(column.Get(row), entry)
}

func printed(value any, entry string) string {
	switch value := value.(type) {
	case nil:
		return "NULL"
	case time.Time:
		return value.Format(time.RFC3339)
	case map[string]string:
		if found, ok := value[entry]; ok {
			return found
		} else if entry != "" {
			return "NULL"
		}
	}
	return fmt.Sprint(value)
}

// holds checks pairs such as "concurrency=8; gpu=H100 NVL". With ~ for =, the value need only contain the text.
func holds(t *testing.T, what, pairs string, get func(name string) string) {
	t.Helper()
	for pair := range strings.SplitSeq(pairs, ";") {
		pair = strings.TrimSpace(pair)
		at := strings.IndexAny(pair, "=~")
		name, want := pair[:at], pair[at+1:]
		if got := get(name); pair[at] == '=' && !sameValue(got, want) || pair[at] == '~' && !strings.Contains(got, want) {
			t.Errorf("%s: %s is %s, want %s", what, name, got, want)
		}
	}
}

// wantRows checks a file's number of rows, and the pairs given for each.
func wantRows(t *testing.T, file File, want ...string) {
	t.Helper()
	rows := file.Rows()
	if file.Err != nil || len(rows) != len(want) {
		t.Fatalf("%s: %d rows and the error %v, want %d rows", file.Path, len(rows), file.Err, len(want))
	}
	for i, pairs := range want {
		holds(t, fmt.Sprintf("%s row %d", file.Path, i), pairs, func(name string) string { return cell(&rows[i], name) })
	}
}

func wantRequests(t *testing.T, run schema.Bundle, want ...string) {
	t.Helper()
	if len(run.Requests) != len(want) {
		t.Fatalf("%d requests, want %d", len(run.Requests), len(want))
	}
	for i, pairs := range want {
		holds(t, fmt.Sprintf("request %d", i), pairs, func(name string) string {
			column, _ := schema.Requests.Column(name)
			return printed(column.Get(&run.Requests[i]), "")
		})
	}
}

func readText(text string, options Options) File {
	return Read(strings.NewReader(text), "input.txt", options)
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// folderOf writes files, given as name and content in turn.
func folderOf(t *testing.T, files ...string) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "reports")
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(folder, files[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(files[i+1]), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}
