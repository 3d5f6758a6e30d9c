package view

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

// run makes one run, in which a workload that comes again is a repeat.
func run(notation string) []schema.Result {
	rows := new(rowtest.Diary).Runs(notation)
	for i := range rows {
		same := Filter(rows[:i], func(row schema.Result) bool { return row.WorkloadID == rows[i].WorkloadID })
		if len(same) > 0 {
			rows[i].Point, rows[i].Repeat = same[0].Point, len(same)
		}
	}
	return rows
}

// outline writes a view's text, with a table's rows as cells between bars.
func outline(blocks Blocks) (lines []string) {
	for _, block := range blocks {
		if block.Text != "" {
			lines = append(lines, block.Text)
		}
		for _, row := range block.Table.Rows {
			var cells []string
			for _, cell := range row {
				cells = append(cells, cell.Text)
			}
			lines = append(lines, strings.Join(cells, "|"))
		}
	}
	return lines
}

func TestPeakIsTheBestPointsMean(t *testing.T) {
	for name, test := range map[string]struct {
		notation string
		want     float64
	}{
		"geometric":           {"| output_tok_s=100 | output_tok_s=400", 200},
		"not the best repeat": {"| output_tok_s=100 | output_tok_s=900 | concurrency=2 output_tok_s=350", 350},
		"without failures":    {"| output_tok_s=100 | output_tok_s=400 | status=failed output_tok_s=1", 200},
		"a launch counts once": {
			"| output_tok_s=100 | output_tok_s=100 | output_tok_s=100 | launch_id=b output_tok_s=400", 200,
		},
	} {
		if got := PeakOutput(run(test.notation)); got == nil || math.Abs(*got-test.want) > 1e-9 {
			t.Errorf("%s: %s, want %v", name, Optional(got), test.want)
		}
	}
	if got := PeakOutput(run("status=failed")); got != nil {
		t.Errorf("a failed run has %v", *got)
	}
}

func TestRunsCallsAMeanAMean(t *testing.T) {
	repeated := outline(Runs([][]schema.Result{run("| output_tok_s=410 | output_tok_s=910")}))
	if len(repeated) != 2 || !strings.HasSuffix(repeated[0], "|611") || repeated[1] != PeakNote {
		t.Errorf("with repeats: %q", repeated)
	}
	if single := outline(Runs([][]schema.Result{run("output_tok_s=410")})); slices.Contains(single, PeakNote) {
		t.Errorf("without repeats: %q", single)
	}
}

func TestMatrixInEachMedium(t *testing.T) {
	grids := Grids(run(`phase=decode input_tokens=1024 concurrency=1
		| output_tok_s=100 ttft_p50_ms=20 | output_tok_s=400 ttft_p50_ms=80
		| concurrency=2 status=over_capacity
		| rate=5 output_tok_s=999`))
	const (
		heading = "decode: output throughput (tok/s) and TTFT p50 by context and concurrency, 128 tokens out"
		over    = "Over capacity: not run, since that many requests at that context exceed the server's KV cache."
		mean    = "Each value is the geometric mean of its repeats."
	)
	for medium, want := range map[Medium][]string{
		Terminal: {heading, "1024|200|over", "|40.0 ms|capacity", over, mean},
		Page:     {heading, "1024|200 (40.0 ms)|Over capacity", over, mean},
	} {
		if diff := cmp.Diff(want, outline(Matrix(grids, outputThroughput, medium))); diff != "" {
			t.Errorf("medium %d: %s", medium, diff)
		}
	}
}

func TestPointWarningsNameTheirPoints(t *testing.T) {
	got := PointWarnings(run("warnings=busy | concurrency=1 | concurrency=2"))
	if !slices.Equal(got, []string{"busy"}) {
		t.Errorf("of every point: %q", got)
	}
	got = PointWarnings(run("| concurrency=1 warnings=busy | concurrency=1 warnings=busy | concurrency=2"))
	if !slices.Equal(got, []string{"128→128 c=1: busy"}) {
		t.Errorf("of one point: %q", got)
	}
}

func TestAnswersSayWhereTheSLOBreaks(t *testing.T) {
	rows := run("| concurrency=8 output_tok_s=700 | concurrency=9")
	shape := rows[0].Shape()
	got := outline(Answers([]Answer{
		{Workload: shape, Best: &rows[0], Broken: &rows[1]},
		{Workload: shape, Best: &rows[0]},
		{Workload: shape, Broken: &rows[1]},
	}))
	want := []string{
		"128→128: the SLO holds up to concurrency 8, with 700 output tok/s, and breaks at concurrency 9",
		"128→128: the SLO still holds at concurrency 8, the most that could be offered",
		"128→128: no load holds the SLO, down to concurrency 9",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnAnswerOfAgentsGivesTheSpeedAndTheAchievedRate(t *testing.T) {
	best := &run("| rate=80 request_per_s=3.04")[0]
	best.Concurrency = nil
	best.Options = map[string]string{"arrival": "after_replies", "trace_rate": "0.4"}
	got := outline(Answers([]Answer{{Workload: best.Shape(), Best: best}}))
	want := "128→128: the SLO still holds at 200× speed (3.04 req/s achieved); agents wait for their replies, " +
		"so give --concurrency to search how many can work at once"
	if !slices.Equal(got, []string{want}) {
		t.Errorf("%q", got)
	}
}
