package runner

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A plan with a count reads its rows a second time, and one without keeps them at the first.
func TestOnlyTheRowsThatAPlanReachesAreKeptInTheSeedsOrder(t *testing.T) {
	const rows = 500
	var text strings.Builder
	for n := range rows {
		fmt.Fprintf(&text, "{\"turns\": [\"first of %d\", \"second of %[1]d\"]}\n", n)
	}
	path := filepath.Join(t.TempDir(), "prompts.jsonl")
	if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		point Point
		kept  int
	}{
		{Point{Requests: 8}, 8},
		{Point{Duration: time.Second}, rows},
		{Point{AllTurns: true, Conversations: 8}, 8},
		{Point{AllTurns: true, Duration: time.Second}, rows},
	} {
		c.point.Dataset, c.point.Concurrency = path, 1
		plan := Plan{Points: []Point{c.point}, Seed: 7}.withDefaults()
		datasets, err := readDatasets(plan, &notes{})
		if err != nil {
			t.Fatal(err)
		}
		kept := &datasets[plan.points()[0].datasetKey()].rows
		if kept.count() != c.kept || kept.spool.Size() > int64(200*c.kept) {
			t.Fatalf("%+v: %d rows in %d bytes, want %d rows", c.point, kept.count(), kept.spool.Size(), c.kept)
		}
		for i, n := range rand.New(rand.NewPCG(7, 1)).Perm(rows)[:c.kept] {
			row := kept.row(i)
			if row.line != n+1 || !strings.HasPrefix(string(row.after), fmt.Sprintf(`first of %d"`, n)) {
				t.Fatalf("%+v: request %d has line %d, %s; want row %d", c.point, i, row.line, row.after, n)
			}
			if c.point.AllTurns && string(row.turns[1].Messages[0].Text[0]) != fmt.Sprint("second of ", n) {
				t.Fatalf("%+v: conversation %d has %v; want row %d", c.point, i, row.turns, n)
			}
		}
	}
}

func TestAMissingTemporaryFolderIsNotBlamedOnTheDataset(t *testing.T) {
	d := dataset{datasetKey: datasetKey{name: filepath.Join(t.TempDir(), "prompts.jsonl")}}
	_, noDataset := os.Open(d.name)
	if got := d.explain(noDataset).Error(); !strings.Contains(got, "no such file; use random") {
		t.Errorf("without the dataset: %s", got)
	}
	_, noFolder := os.CreateTemp(filepath.Join(t.TempDir(), "gone"), "")
	if got := d.explain(noFolder); !errors.Is(got, noFolder) {
		t.Errorf("without the folder: %s", got)
	}
}
