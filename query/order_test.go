package query

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// historyWarehouse has runs a to f, one every ten days from 21 December 2025 on. The date of f is a guess.
func historyWarehouse(t *testing.T) *DB {
	var runs []schema.Bundle
	for i, cells := range [][4]string{ // gpu, engine_version, tags.n, tags.day
		{"NVIDIA H200", "0.9.2", "9", "2025-12-31"},
		{"h200", "0.10.0rc1.dev5+g52be12c", "10", "1 Jan 2026"},
		{"NVIDIA H200 NVL", "v0.10.0", "32K", "2026-02-01"},
		{"NVIDIA H100 80GB HBM3", "0.10.0.post1", "many", ""},
		{"NVIDIA H100 80GB HBM3 MIG 1g.10gb", "0.10.2", "", ""},
		{"H100-SXM5-80GB", "nightly", "", ""},
	} {
		runs = append(runs, edited(0, func(r *schema.Result) {
			r.RunID, r.Name = idOf(i), string(rune('a'+i))
			r.StartedAt = time.Date(2025, 12, 21+10*i, 23, 59, 59, 0, time.UTC)
			r.GPU, r.EngineVersion, r.GPUCount = cells[0], cells[1], new(i+1)
			r.OutputTokS = new(100.5 * float64(i+1))
			r.Tags = map[string]string{"n": cells[2], "day": cells[3], "build": cells[1]}
			if i == 5 {
				r.Origins = map[string]string{"started_at": schema.OriginFileTime}
			}
		}))
	}
	warehouse := must(store.Open(t.TempDir()))
	must(warehouse.Put(runs...))
	return open(t, warehouse)
}

func namesIn(runs [][]schema.Result) (names string) {
	for _, run := range runs {
		names += run[0].Name
	}
	return names
}

func TestPuttingHistoryInOrder(t *testing.T) {
	t.Parallel()
	db := historyWarehouse(t)
	t.Run("filters", func(t *testing.T) {
		for ref, want := range map[string]string{
			"started_at<2026-01-01":                        "ab",
			"started_at <= 31.12.2025":                     "ab",
			"started_at>Dec 31, 2025,started_at<=Jan 2026": "cde",
			"started_at=10 January 2026":                   "c",
			"started_at>=2026-01-11T00:59+01:00,gpus<5":    "cd",
			"output_tok_s>100.5,output_tok_s<=301.5":       "bc",
			"engine_version<0.10":                          "ab",
			"engine_version>=0.10,engine_version<v0.10.2":  "cd",
			"tags.n>9":          "bc",
			"tags.day<=2026-01": "ab",
			"tags.build>0.10":   "de",
			"gpu=NVIDIA H200":   "ab",
			"gpu=h100 sxm":      "df",
			"gpu=NVIDIA H100*":  "def",
		} {
			selection, err := db.Select(t.Context(), ref)
			if got := namesIn(selection.Runs()); err != nil || got != want {
				t.Errorf("%s selects %q (%v), want %q", ref, got, err, want)
			}
		}
	})
	t.Run("several ids", func(t *testing.T) {
		runs := must(db.Select(t.Context(), "gpu=*")).Runs()
		chosen := must(db.Select(t.Context(), "run_id="+runs[0][0].RunID+"|"+runs[2][0].RunID))
		if got := namesIn(chosen.Runs()); got != "ac" {
			t.Errorf("selects %q", got)
		}
	})
	t.Run("mistakes", func(t *testing.T) {
		for ref, want := range map[string]string{
			"started_at<03/04/2026": "which is the day", "started_at>": "needs a value", "model<b": "has no order",
			"gpus>=many": "not a number", "engine_version>new": "not a version", "tags.n>x": "not a number, a date or",
			"stared_at<2026": "did you mean started_at?", "gpu=H100 PCIe": "no run matches",
		} {
			if _, err := db.Select(t.Context(), ref); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %v, want %q", ref, err, want)
			}
		}
	})
	t.Run("a guessed date does not come first", func(t *testing.T) {
		runs, _, err := db.List(t.Context(), "", Page{GuessLast: true})
		if got := namesIn(runs); err != nil || got != "edcbaf" {
			t.Errorf("the order is %s (%v)", got, err)
		}
	})
	t.Run("one name for a GPU", func(t *testing.T) {
		const want = "[[H100] [H100 MIG 1g.10gb] [H200] [H200 NVL]]"
		if got := fmt.Sprint(ask(t, db, "select distinct gpu from points order by 1")); got != want {
			t.Errorf("points has the GPUs %s", got)
		}
		values := must(db.Values(t.Context(), "gpu"))["gpu"]
		if len(values) != 4 || !slices.Contains(values, Value{Text: "H200", Runs: 2}) {
			t.Errorf("the values of gpu are %v", values)
		}
		related := must(db.Related(t.Context(), must(db.Select(t.Context(), "a")).Rows))
		if got := namesIn(schema.SplitRuns(related)); got != "ab" {
			t.Errorf("the noise of a is learnt from %s", got)
		}
	})
}
