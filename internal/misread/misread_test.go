package misread

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"perfdb/internal/setup"
	"perfdb/schema"
)

var fileTime = time.Date(2026, 3, 2, 3, 4, 5, 0, time.UTC)

// run reads "shared: row; row", in which each is key=value pairs. A run is named sheet and has the file's time
// unless it says otherwise, and "copied" stands for another time of the file.
func run(t *testing.T, text string) []schema.Result {
	t.Helper()
	shared, points, _ := strings.Cut(text, ": ")
	var rows []schema.Result
	for i, pairs := range strings.Split(points, ";") {
		row := schema.Result{Run: schema.Run{RunID: schema.HashID(text), Name: "sheet", Source: "table", StartedAt: fileTime}}
		row.Origins = map[string]string{"started_at": schema.OriginFileTime}
		row.Point, row.Phase, row.Status = i, schema.PhaseServe, schema.StatusOK
		row.LaunchID = setup.ImportedLaunchID(&row)
		for pair := range strings.FieldsSeq(shared + " " + pairs) {
			set(t, &row, pair)
		}
		row.Derive()
		rows = append(rows, row)
	}
	return rows
}

func set(t *testing.T, row *schema.Result, pair string) {
	t.Helper()
	name, text, _ := strings.Cut(pair, "=")
	var value any = text
	key, err := schema.ParseKey(name)
	switch {
	case name == "copied":
		row.StartedAt = fileTime.Add(-time.Hour)
		return
	case err != nil:
		t.Fatal(err)
	case key.Column.Kind == schema.Time:
		value, _ = time.Parse(time.DateOnly, text)
		delete(row.Origins, "started_at")
	case key.Column.Kind == schema.Map:
		entries, _ := key.Column.Get(row).(map[string]string)
		value = merged(entries, map[string]string{key.Entry: text})
	case key.Column.Kind != schema.Text:
		value, _ = strconv.ParseFloat(text, 64)
	}
	if err := key.Column.Set(row, value); err != nil {
		t.Fatal(err)
	}
}

func fileOf(t *testing.T, runs ...string) *File {
	file := &File{Path: "old/sheet.md", Names: []string{"sheet"}, Modified: fileTime}
	file.LeftOut = []LeftOut{{Label: "Max", Numbers: []float64{7000}}}
	for _, text := range runs {
		file.Runs = append(file.Runs, run(t, text))
	}
	return file
}

const exact = " output_tok_s=912.37 ttft_p50_ms=41.25"

func TestAnotherReadingIsRecognised(t *testing.T) {
	for _, c := range []struct{ stored, read, changes string }{
		{"copied: isl=12800 output_tok_s=80", `: isl=256 output_tok_s=80 extra={"prompt_tokens":12800}`, "input_tokens 12800 → 256"},
		{"copied: output_tok_s=9000", ": phase=prefill input_tok_s=9000", "output_tok_s is input_tok_s"},
		{": output_tok_s=500; output_tok_s=700", ": rate=2 output_tok_s=500; rate=9 output_tok_s=700", "rate ? → 2"},
		{"rate=5: output_tok_s=500; output_tok_s=700", ": rate=2 output_tok_s=500; rate=9 output_tok_s=700", "rate 5 → 2"},
		{"name=mine: output_tok_s=500", ": rate=2 output_tok_s=500", "rate ? → 2"},
		{"name=mine copied: output_tok_s=500; output_tok_s=700", ": rate=2 output_tok_s=500; output_tok_s=700", "rate ? → 2"},
		{"name=mine copied:" + exact, ": rate=2" + exact, "rate ? → 2"},
		{": output_tok_s=500", ": output_tok_s=400; output_tok_s=500", "1 point → 2 points"},
		{`isl=1000 extra={"len":512}:` + exact, ": isl=512" + exact, "input_tokens 1000 → 512"},
		{": ttft_p50_ms=2", ": ttft_p50_ms=2000", "ttft_p50_ms 2 → 2000"},
		{": pp=512 output_tok_s=32", ": isl=512 output_tok_s=32", "input_tokens ? → 512"},
		{": output_tok_s=500; output_tok_s=7000", ": output_tok_s=500", "2 points → 1 point"},
		{"name=Max copied: output_tok_s=7000", ": output_tok_s=500", "it is no measurement"},
		{"source=vllm date=2026-03-02:" + exact, "source=vllm date=2026-03-01: output_tok_s=900;" + exact, "1 point → 2 points"},
	} {
		file := fileOf(t, c.read)
		stored := run(t, c.stored)
		match, ok := file.Match(Stored{Rows: stored})
		if !ok || len(NewIndex([]*File{file}).MayHold(&stored[0])) != 1 {
			t.Errorf("%q is not taken for a reading of %q", c.stored, c.read)
		} else if got := match.Differences()[0]; got != c.changes {
			t.Errorf("%q as %q: %s, want %s", c.stored, c.read, got, c.changes)
		}
	}
}

func TestAnHonestRunIsNeverTakenForAMisreading(t *testing.T) {
	for _, c := range [][2]string{
		{": output_tok_s=900 ttft_p50_ms=41", ": output_tok_s=900 ttft_p50_ms=42"},
		{": output_tok_s=900; output_tok_s=950", ": output_tok_s=900; output_tok_s=951"},
		{": output_tok_s=900; output_tok_s=900", ": output_tok_s=900"},
		{": output_tok_s=900 ttft_p50_ms=41", ": output_tok_s=900 ttft_p50_ms=50; output_tok_s=800 ttft_p50_ms=41"},
		{"name=other copied: output_tok_s=900", ": output_tok_s=900"},
		{"name=other: output_tok_s=50", ": output_tok_s=900 ttft_p50_ms=50"},
		{"name=other: output_tok_s=900", ": output_tok_s=800; output_tok_s=900"},
		{"model=a-fp8:" + exact, "model=a:" + exact},
		{"name=base:" + exact, "name=tuned:" + exact},
		{"date=2026-03-01:" + exact, "date=2026-03-02:" + exact},
		{"date=2026-03-01:" + exact, "date=2026-03-02: output_tok_s=5;" + exact},
		{"source=vllm date=2026-03-01:" + exact, "source=vllm date=2026-03-02:" + exact},
		{"gpu=H100:" + exact, "gpu=H200:" + exact},
		{"model=a:" + exact, "model=b:" + exact},
		{"commit=52be12c:" + exact, "commit=7a63f81:" + exact},
		{"tp=2:" + exact, "tp=4:" + exact},
		{"tags.pr=1:" + exact, "tags.pr=2:" + exact},
		{"flags.seed=1:" + exact, "flags.seed=2:" + exact},
		{"concurrency=8:" + exact, "concurrency=16:" + exact},
		{"isl=128:" + exact, "isl=256:" + exact},
		{"workload_options.burst=1:" + exact, "workload_options.burst=2:" + exact},
		{`extra={"day":"mon"}:` + exact, `extra={"day":"tue"}:` + exact},
		{"source=vllm:" + exact, ":" + exact},
		{": status=failed", ": status=failed"},
		{": output_tok_s=50", ": output_tok_s=900 ttft_p50_ms=50"},
		{"copied: output_tok_s=900", ": output_tok_s=800; output_tok_s=900"},
		{"copied path=old/sheet.md:" + exact, ": output_tok_s=800;" + exact},
		{"copied path=old/sheet.md:" + exact + "; status=failed", ":" + exact + "; output_tok_s=800"},
	} {
		if _, ok := fileOf(t, c[1]).Match(Stored{Rows: run(t, c[0])}); ok {
			t.Errorf("%q is taken for a reading of %q", c[0], c[1])
		}
	}
}

func TestATagDoesNotMakeATwinAMisreading(t *testing.T) {
	twin := Stored{Rows: run(t, "name=base tags.pr=7:"+exact), Edited: true}
	if _, ok := fileOf(t, "name=tuned:"+exact).Match(twin); ok {
		t.Error("a run of another name is taken for a misreading")
	}
}

func TestATagDoesNotMakeAnEarlierNightAMisreading(t *testing.T) {
	night := Stored{Rows: run(t, "copied path=old/sheet.md commit=52be12c tags.pr=7:"+exact), Edited: true}
	if _, ok := fileOf(t, "commit=7a63f81:"+exact).Match(night); ok {
		t.Error("a run of another commit is taken for a misreading")
	}
}

func TestARowThatIsNewlyReadKeepsItsOwnLoad(t *testing.T) {
	const read = ": concurrency=4 output_tok_s=500; concurrency=8" + exact
	match, ok := fileOf(t, read).Match(Stored{Rows: run(t, ": concurrency=8"+exact), Edited: true})
	if !ok {
		t.Fatal("the run is not recognised")
	}
	rows := run(t, read)
	match.Carry(0, rows)
	if *rows[0].Concurrency != 4 {
		t.Errorf("the new row has the concurrency %d", *rows[0].Concurrency)
	}
}

func TestSameFigures(t *testing.T) {
	stored := run(t, "gpus=2: output_tok_s=900 ttft_p50_ms=0")
	for read, want := range map[string]bool{
		"gpus=4 isl=8: output_tok_s=900 ttft_p50_ms=0": true, ": output_tok_s=900": false,
		": output_tok_s=900 ttft_p50_ms=0 tpot_p99_ms=9": false, ": input_tok_s=900 ttft_p50_ms=0": false,
	} {
		if SameFigures(stored, run(t, read)) != want {
			t.Errorf("%q: want %t", read, want)
		}
	}
}

func TestWhatTheUserSaidCarriesOver(t *testing.T) {
	const said = "name=mine tags.pr=7 gpu=H200 origins.gpu=user launch_id=boot-1 osl=64 isl=131072 pp=4:"
	file := fileOf(t,
		`name=a gpu=H100 extra={"context":131072}:`+exact,
		`name=b gpu=H100 extra={"context":131072}: output_tok_s=700`)
	match, ok := file.Match(Stored{Rows: run(t, said+exact+"; output_tok_s=700"), Edited: true})
	if !ok || len(match.Successors()) != 2 {
		t.Fatalf("the match is %+v", match)
	}
	rows := run(t, "name=b gpu=H100 tags.new=1: output_tok_s=700")
	match.Carry(1, rows)
	want := run(t, "name=mine/b gpu=H200 tags.new=1 tags.pr=7 launch_id=boot-1 osl=64: output_tok_s=700")
	if changes := setup.Changes(&want[0], &rows[0]); len(changes) > 0 {
		t.Errorf("the successor differs from what is wanted in %+v", changes)
	}
}
