package query

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"perfdb/internal/output/view"
	"perfdb/schema"
)

// The ranking is done in SQL, and the figures beside it in Go.
func TestRunsRankByTheFigureThatIsShown(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var runs []schema.Bundle
	for n := range 40 {
		var run schema.Bundle
		for _, row := range edited(n, func(*schema.Result) {}).Results[:2] {
			for repeat := range 1 + random.IntN(4) {
				row.Repeat = repeat
				row.LaunchID = []string{"", fmt.Sprint(n, "a"), fmt.Sprint(n, "b")}[random.IntN(3)]
				row.Status = schema.StatusOK
				row.OutputTokS = new(100 + 900*random.Float64())
				switch random.IntN(10) {
				case 0:
					row.Status = schema.StatusFailed
				case 1:
					row.OutputTokS = new(0.0)
				case 2:
					row.OutputTokS = nil
				}
				run.Results = append(run.Results, row)
			}
		}
		runs = append(runs, run)
	}
	warehouse := filled(t, 0)
	must(warehouse.Put(runs...))

	ranked, _, err := open(t, warehouse).List(t.Context(), "", Page{SortBy: "output_tok_s"})
	check(t, err)
	if len(ranked) != len(runs) {
		t.Fatalf("%d of %d runs", len(ranked), len(runs))
	}
	for i := 1; i < len(ranked); i++ {
		above, below := view.PeakOutput(ranked[i-1]), view.PeakOutput(ranked[i])
		if below != nil && (above == nil || *above < *below) {
			t.Errorf("%s ranks above %s", view.Optional(above), view.Optional(below))
		}
	}
}

func TestValuesAreTheCommonestFirst(t *testing.T) {
	db := open(t, filled(t, 12))
	values := must(db.Values(t.Context(), "name", "flags"))
	if got := fmt.Sprint(values["name"]); got != "[{setup-0 10} {setup-1 2}]" {
		t.Errorf("names: %s", got)
	}
	if got := values["flags"]; len(got) == 0 || got[0].Runs != 12 {
		t.Errorf("flags: %v", got)
	}
	if _, err := db.Values(t.Context(), `x" FROM runs`); err == nil {
		t.Error("an unknown column has values")
	}
}
