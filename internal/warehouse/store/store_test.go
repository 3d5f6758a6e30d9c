package store

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/google/go-cmp/cmp"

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

const someID = "0123456789abcdef"

func someRun(runID string) schema.Bundle {
	var row schema.Result
	row.RunID, row.Name, row.Status, row.OutputTokS, row.GPUCount = runID, "a", schema.StatusOK, new(100.0), new(2)
	return schema.Bundle{
		Results:  []schema.Result{row},
		Requests: []schema.Request{{Status: schema.StatusOK, TTFT: new(1.5)}, {Index: 1, Status: schema.StatusFailed, Error: "cut"}},
		Samples:  []schema.Sample{{Running: new(3)}},
		Probes: []schema.Probe{
			{Text: "a", TokenID: new(-7), Logprob: new(-0.25), TopTokenIDs: []int{3, -7}, TopLogprobs: []float64{-0.1234, -0.25}},
			{Text: "b", Error: "cut"},
			{Text: "c", Position: 1, TopTokenIDs: []int{1 << 40}, TopLogprobs: []float64{0}, FinishReason: "stop"},
		},
	}
}

func holding(t *testing.T, runs ...schema.Bundle) *Warehouse {
	w := must(Open(t.TempDir()))
	must(w.Put(runs...))
	return w
}

func requestsOf(t *testing.T, w *Warehouse) (all []schema.Request) {
	check(t, w.ScanRequests(someID, func(rows ...schema.Request) error {
		all = append(all, rows...)
		return nil
	}))
	return all
}

func probesOf(w *Warehouse) (all []schema.Probe, err error) {
	err = w.ScanProbes(someID, func(rows ...schema.Probe) error {
		all = append(all, rows...)
		return nil
	})
	return all, err
}

func TestEveryColumnSurvives(t *testing.T) {
	examples := map[schema.Kind]any{
		schema.Text: "ü\x00'", schema.Int: int64(7), schema.Float: 0.1, schema.Map: map[string]string{"a": "", "b": "c"},
		schema.Time: time.Date(2026, 3, 4, 5, 6, 7, 8000, time.UTC), schema.List: []string{"x", "y"},
	}
	run := someRun(someID)
	for _, column := range schema.Results.Columns[1:] {
		check(t, column.Set(&run.Results[0], examples[column.Kind]))
	}
	w := holding(t, run)
	if diff := cmp.Diff(run.Results, must(w.Results(someID))) + cmp.Diff(run.Requests, requestsOf(t, w)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(run.Probes, must(probesOf(w))); diff != "" {
		t.Error(diff)
	}
}

func TestWhatNoReaderCanHoldIsNotStored(t *testing.T) {
	run := someRun(someID)
	run.Results[0].Name, run.Results[0].TTFTP50, run.Results[0].TTFTP99 = "a\xff", new(math.NaN()), new(math.Inf(1))
	row := must(holding(t, run).Results(someID))[0]
	if row.Name != "a\uFFFD" || row.TTFTP50 != nil || row.TTFTP99 != nil {
		t.Errorf("name %q, TTFT %v and %v", row.Name, row.TTFTP50, row.TTFTP99)
	}
}

func TestPutAddsNothingTwice(t *testing.T) {
	const trashed, fresh = "1111111111111111", "2222222222222222"
	w := holding(t, someRun(someID), someRun(trashed))
	check(t, w.Remove([]string{trashed}))
	again := someRun(someID)
	again.Results[0].Name = "other"
	states := must(w.Put(again, someRun(trashed), someRun(fresh), someRun(fresh)))
	if diff := cmp.Diff([]State{Stored, Trashed, Absent, Stored}, states); diff != "" {
		t.Error(diff)
	}
	if name := must(w.Results(someID))[0].Name; name != "a" {
		t.Errorf("the stored run is now named %s", name)
	}
}

func TestRunIDNeverLeavesTheWarehouse(t *testing.T) {
	w := holding(t)
	if _, err := w.Put(someRun(someID), someRun("../../../../tmp/x")); err == nil || w.StateOf(someID) != Absent {
		t.Errorf("error %v, and the good run is %v", err, w.StateOf(someID))
	}
	if _, err := w.Begin("../x"); err == nil {
		t.Error("began a run whose id is a path")
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	w := holding(t, someRun(someID))
	check(t, os.WriteFile(w.path(formatFile), []byte("2\n"), fileMode))
	if _, err := Open(w.Dir()); err == nil || !strings.Contains(err.Error(), "upgrade perfdb") {
		t.Error(err)
	}
}

func TestEditRecomputesAndKeepsUnknownColumns(t *testing.T) {
	w := holding(t, someRun(someID))
	path := runFile(w.dir, results, someID)
	row := must(w.Results(someID))[0]
	row.UpdatedAt = time.Now().Add(time.Hour).UTC().Truncate(time.Microsecond) // a clock that ran ahead
	known := toBatch(schema.Results, []schema.Result{row})
	fields := append(known.Schema().Fields(), arrow.Field{Name: "joules", Type: arrow.BinaryTypes.String, Nullable: true})
	wider := array.NewRecordBatch(arrow.NewSchema(fields, nil), append(known.Columns(), known.Column(1)), 1)
	file := must(createParquet(path, wider.Schema(), propertiesOf(schema.Results)))
	check(t, errors.Join(file.write(wider), file.finish()))

	check(t, w.Edit([]string{someID}, func(row *schema.Result) error {
		row.GPUCount = new(4)
		return nil
	}))
	edited := must(w.Results(someID))[0]
	if *edited.OutputTokSPerGPU != 25 || edited.ConfigID == row.ConfigID || edited.UpdatedAt.Sub(row.UpdatedAt) != time.Microsecond {
		t.Errorf("per GPU %v, config %s, updated %v", *edited.OutputTokSPerGPU, edited.ConfigID, edited.UpdatedAt)
	}
	check(t, scanBatches(path, func(batch arrow.RecordBatch) error {
		if last := int(batch.NumCols()) - 1; batch.ColumnName(last) != "joules" || batch.Column(last).ValueStr(0) != "a" {
			t.Error("the unknown column is gone")
		}
		return nil
	}))
}

func TestRefusedEditChangesNoRun(t *testing.T) {
	const second = "1111111111111111"
	w := holding(t, someRun(someID), someRun(second))
	refusal := errors.New("no")
	err := w.Edit([]string{someID, second}, func(row *schema.Result) error {
		if row.Name = "new"; row.RunID == second {
			return refusal
		}
		return nil
	})
	if name := must(w.Results(someID))[0].Name; !errors.Is(err, refusal) || name != "a" {
		t.Errorf("error %v, name %s", err, name)
	}
}

func TestRemoveAndRestoreMoveEveryFile(t *testing.T) {
	w := holding(t, someRun(someID))
	stored := must(w.Results(someID))[0].UpdatedAt
	check(t, w.Remove([]string{someID}))
	for _, table := range Tables {
		if exists(runFile(w.dir, table, someID)) || !exists(runFile(w.path(trashDir), table, someID)) {
			t.Errorf("%s is not in the trash", table)
		}
	}
	removed := must(w.TrashView().Results(someID))[0].UpdatedAt
	check(t, w.Restore([]string{someID}))
	if restored := must(w.Results(someID))[0].UpdatedAt; !removed.After(stored) || !restored.After(removed) || len(requestsOf(t, w)) != 2 {
		t.Errorf("stored %v, removed %v, restored %v", stored, removed, restored)
	}
}

func TestLocate(t *testing.T) {
	top := t.TempDir()
	deep := filepath.Join(top, "project", "a", "b")
	check(t, errors.Join(os.MkdirAll(deep, dirMode), os.Mkdir(filepath.Join(top, "project", ".perfdb"), dirMode)))
	for _, test := range []struct{ flag, variable, workDir, want string }{
		{"flag", "variable", deep, "flag"},
		{"", "variable", deep, "variable"},
		{"", "", deep, filepath.Join(top, "project", ".perfdb")},
		{"", "", top, "/home/u/.local/share/perfdb"},
	} {
		variables := map[string]string{"PERFDB_DB": test.variable, "HOME": "/home/u"}
		if got := must(Locate(test.flag, test.workDir, func(name string) string { return variables[name] })); got != test.want {
			t.Errorf("%+v: %s", test, got)
		}
	}
}
