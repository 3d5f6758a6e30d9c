package sharing

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/file"

	"perfdb/internal/warehouse/store"
	"perfdb/internal/warehouse/verify"
	"perfdb/schema"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A machine has a warehouse, and does to it what the commands do.
type machine struct {
	*testing.T
	*store.Warehouse
	share string // the remote's folder
}

func newMachine(t *testing.T, share string) *machine {
	return &machine{t, must(store.Open(t.TempDir())), share}
}

// backup copies the folder as it is. No process holds what is staged in the copy.
func (m *machine) backup() *machine {
	other := newMachine(m.T, m.share)
	check(m, os.CopyFS(other.Dir(), os.DirFS(m.Dir())))
	return other
}

// open is how every command begins.
func (m *machine) open() *store.Warehouse {
	m.Helper()
	_, err := m.Recover()
	check(m, err)
	return m.Warehouse
}

func (m *machine) push() Transfer {
	m.Helper()
	transfer, err := Remote{Warehouse: m.open(), URL: m.share, Force: true}.Push(m.Context(), nil)
	check(m, err)
	return transfer
}

func (m *machine) pull() Transfer {
	m.Helper()
	transfer, err := Remote{Warehouse: m.open(), Default: m.share}.Pull(m.Context(), PullOptions{})
	check(m, err)
	return transfer
}

func (m *machine) tag(runID, key string) {
	m.Helper()
	check(m, m.open().Edit([]string{runID}, func(row *schema.Result) error {
		tags := map[string]string{key: "yes"}
		maps.Copy(tags, row.Tags)
		row.Tags = tags
		return nil
	}))
}

func (m *machine) deleteStaging() {
	check(m, os.RemoveAll(filepath.Join(m.Dir(), "staging")))
}

// listFromAnotherHost opens the warehouse as a host does that cannot see this one's locks.
func (m *machine) listFromAnotherHost() {
	for _, lock := range must(filepath.Glob(filepath.Join(m.Dir(), "staging", "*", "LOCK"))) {
		check(m, os.Remove(lock))
	}
	m.open()
}

const requestsPerPoint = 2

func addPoint(t testing.TB, run *store.Staged, point int) {
	t.Helper()
	var row schema.Result
	row.Name, row.Source, row.Status, row.Point = "nightly", schema.SourcePerfdb, schema.StatusOK, point
	var summary schema.Summary
	for i := range requestsPerPoint {
		request := schema.Request{Point: point, Index: i, Status: schema.StatusOK, TTFT: new(float64(point + i))}
		summary.Add(&request, nil)
		check(t, run.AddRequest(request))
	}
	summary.Fill(&row, 1)
	row.ProbeLoss = new(2.5)
	run.AddProbes([]schema.Probe{{Position: point}})
	check(t, run.AddPoint(row, []schema.Sample{{Point: point}}))
}

// countRows reads only a file's footer. One that is not there has no rows.
func countRows(warehouse *store.Warehouse, table, runID string) int {
	pages, err := file.OpenParquetFile(warehouse.PathOf(table, runID), false)
	if errors.Is(err, fs.ErrNotExist) {
		return 0
	}
	defer must(pages, err).Close()
	return int(pages.NumRows())
}

func (m *machine) wantPoints(runID string, want int) {
	m.Helper()
	points := countRows(m.Warehouse, "results", runID)
	requests := countRows(m.Warehouse, "requests", runID)
	samples := countRows(m.Warehouse, "samples", runID)
	probes := countRows(m.Warehouse, "probes", runID)
	if points != want || requests != want*requestsPerPoint || samples != want || probes != want {
		m.Fatalf("run %s has %d points, %d requests, %d samples and %d probes, want those of %d points",
			runID, points, requests, samples, probes, want)
	}
}

func (m *machine) wantSound() {
	m.Helper()
	if report := must(verify.Warehouse(m.Context(), m.Warehouse, func(int, int) {})); len(report.Findings) > 0 {
		m.Fatalf("verify: %v", report.Findings)
	}
}

// tagsEver returns the keys of the tags on any version that the warehouse keeps of a run.
func (m *machine) tagsEver(runID string) map[string]bool {
	keys := map[string]bool{}
	for _, dir := range append(m.Replaced(), m.Dir(), m.TrashView().Dir()) {
		rows, _ := must(store.Open(dir)).Results(runID) // most of them lack it
		for _, row := range rows {
			for key := range row.Tags {
				keys[key] = true
			}
		}
	}
	return keys
}
