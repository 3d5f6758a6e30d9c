package report

import (
	"fmt"
	"strings"
	"testing"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

func probedRuns(notations ...string) (warehouse memory) {
	const sweep = "| concurrency=4 user_tok_s=90 output_tok_s=360 | concurrency=64 user_tok_s=30 output_tok_s=1900"
	var diary rowtest.Diary
	for i, notation := range notations {
		rows := diary.Select(fmt.Sprintf("name=%c %s %s", 'a'+i, notation, sweep)).Rows
		warehouse = append(warehouse, schema.Bundle{Results: rows, Probes: rowtest.Probes(rows)})
	}
	return warehouse
}

func TestAnswersAreInTheComparisonAndOnEverySavedChart(t *testing.T) {
	t.Parallel()
	warehouse := probedRuns(rowtest.Sound, rowtest.Sound+"tags.shift=10", rowtest.Perplexed)
	shifted := mustReport(t, warehouse, Options{}, "a", "b")
	wantTexts(t, htmlOf(t, shifted), `id="answers"`, ">90.0%<", `"doubtful">shifted</b>`)
	wantTexts(t, svgOf(t, shifted, "comparison"), ">b: answers shifted (90.0% same top token)<")

	broken := mustReport(t, warehouse, Options{}, "a", "c")
	if len(broken.Tiles) != 1 || broken.Tiles[0].Value != "broken" {
		t.Errorf("the tiles of broken answers are %+v", broken.Tiles)
	}
	for _, name := range []string{"comparison", "comparison-2", "frontier"} {
		if times := strings.Count(svgOf(t, broken, name), ">c: answers broken ("); times != 1 {
			t.Errorf("%s says %d times that the answers are broken", name, times)
		}
	}
}

func TestARunsPageTellsWhatItsProbeFound(t *testing.T) {
	t.Parallel()
	warehouse := probedRuns(rowtest.Sound, rowtest.Garbled)
	wantTexts(t, htmlOf(t, mustReport(t, warehouse, Options{}, "a")), "The probe found no fault")
	garbled := mustReport(t, warehouse, Options{}, "b")
	wantTexts(t, fmt.Sprint(garbled.Findings), "The answers are broken")
	wantTexts(t, svgOf(t, garbled, "frontier"), ">b: its answers are broken: 100%")
	wantTexts(t, fmt.Sprint(mustReport(t, warehouse, Options{}).Warnings), "b: its answers are broken")
}

func TestTheSpeedOfBrokenAnswersCountsForNothing(t *testing.T) {
	t.Parallel()
	warehouse := probedRuns(rowtest.Sound, rowtest.Garbled)
	for i := range warehouse[1].Results {
		row := &warehouse[1].Results[i]
		row.OutputTokS, row.UserTokS = new(2**row.OutputTokS), new(2**row.UserTokS)
		row.Derive()
	}
	if tiles := mustReport(t, warehouse, Options{}, "b").Tiles; len(tiles) != 1 || tiles[0].Value != "broken" {
		t.Errorf("the run's tiles are %+v", tiles)
	}
	runs := [][]schema.Result{warehouse[0].Results, warehouse[1].Results}
	both := panelsOf(groupSetups(runs, nil, ""), false)[0]
	if best := newTradeoff(both).best; len(best) != 2 || best[0][0]+best[1][0] > 121 {
		t.Errorf("the frontier is %v, want the points at 90 and 30 tok/s a user", best)
	}
}
