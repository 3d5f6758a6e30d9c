package judge

import (
	"os"
	"path/filepath"
	"testing"

	"perfdb/ingest"
	"perfdb/schema"
)

// Three runs each of several vLLM commits on one machine. Their authors find
// no regression between the first two, which are saturated; the others keep up.
// Output throughput changes by +1.4% (-1.6 to +4.4) in the first case, by -0.1% in the next two,
// and by +185% in the last. Without the gate's correction, TTFT p99 is worse in the second, at +4.3%.
func TestRealRepeats(t *testing.T) {
	corpus := os.Getenv("PERFDB_CORPUS")
	if corpus == "" {
		t.Skip("set PERFDB_CORPUS to the folder of real result files")
	}
	side := func(name string) schema.Selection {
		paths, _ := filepath.Glob(filepath.Join(corpus, "vllm-json", "hust-"+name+"-rep?"))
		selection := schema.Selection{Ref: name}
		for _, file := range ingest.ReadPaths(paths, ingest.Options{}) {
			selection.Rows = append(selection.Rows, file.Rows()...)
		}
		if len(selection.Rows) != 3 {
			t.Fatalf("%s has %d rows, want 3", name, len(selection.Rows))
		}
		return selection
	}
	for _, c := range []struct {
		a, b    string
		changed bool
	}{
		{"random-2206f1f", "random-f273f9c", false},
		{"random-7a63f81", "random-ec48479", false},
		{"instructcoder-51621c3", "instructcoder-7a63f81", false},
		{"random-2206f1f", "random-7a63f81", true},
		{"random-f273f9c", "random-ec48479", true},
	} {
		comparison, err := Compare([]schema.Selection{side(c.a), side(c.b)}, CompareOptions{Gate: true})
		if err != nil || len(comparison.Rows) != 4 {
			t.Fatalf("%+v, %v", comparison, err)
		}
		for _, row := range comparison.Rows {
			t.Logf("%s to %s: %s %+.1f%% (%+.1f to %+.1f) %s", c.a, c.b, row.Metric, *row.ChangePct, *row.LowPct, *row.HighPct, row.Verdict)
			if row.Verdict == Worse || (row.Verdict == Better) != c.changed || row.Provisional {
				t.Errorf("%s to %s: %s is %s", c.a, c.b, row.Metric, row.Verdict)
			}
		}
	}
}

func TestThePublishedResultGivesItsAuthorsFloor(t *testing.T) {
	published := schema.Selection{Ref: "gb200-qwen3-0.6b"}
	for _, file := range ingest.Builtin() {
		for _, row := range file.Rows() {
			if row.Name == published.Ref {
				published.Rows = append(published.Rows, row)
			}
		}
	}
	baseline, err := NewBaseline(published, BaselineOptions{Margin: 0.45})
	if err != nil {
		t.Fatal(err)
	}
	if floor := *baseline.Limits[0].Min; floor < 9500 || floor > 10_000 {
		t.Errorf("the floor is %g; its author chose 10,000", floor)
	}
}
