package judge

import (
	"slices"
	"strings"
	"testing"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

func TestRunsThatSharePointsByAResumeCountOnce(t *testing.T) {
	const (
		one   = "output_tok_s=1000 run_status=interrupted"
		two   = "output_tok_s=1000 run_status=interrupted | concurrency=16 | concurrency=32"
		whole = "output_tok_s=1000 | concurrency=16 | concurrency=32 | concurrency=64"
		dead  = "output_tok_s=1000 | concurrency=16 | concurrency=32 status=failed failed= | concurrency=64 status=failed failed="
	)
	for name, c := range map[string]struct {
		first   string // "" where it is in the trash
		resumed []string
		want    string
	}{
		"the old run has come back":         {one, []string{whole}, "000002"},
		"two machines resumed one run":      {"", []string{whole, whole}, "000003"},
		"one of the two was cut short":      {one, []string{whole, two}, "000002"},
		"a backup of a whole run":           {whole, []string{two}, "000001"},
		"a dead launch that is tried again": {dead, []string{two}, "000002"},
	} {
		var diary rowtest.Diary
		rows := diary.Runs(c.first)
		spec := `{"recorded":{"took_over":["` + rows[0].RunID + `"]}}`
		if c.first == "" {
			rows = nil
		}
		for _, notation := range c.resumed {
			rows = append(rows, diary.Runs("spec="+spec+" "+notation)...)
		}
		rows = append(rows, diary.Runs("run_id=unrelated "+whole)...)
		var got []string
		for _, step := range Walk(rows, nil)[0].Steps {
			got = append(got, step.Rows[0].RunID[:6])
		}
		if want := []string{c.want, "unrela"}; !slices.Equal(got, want) {
			t.Errorf("%s: %v count, want %v", name, got, want)
		}
	}
}

func TestATagOnASupersededRunIsNamed(t *testing.T) {
	var diary rowtest.Diary
	old := diary.Runs("output_tok_s=1000 tags.baseline=exclude")
	resumed := diary.Runs(`output_tok_s=1000 spec={"recorded":{"took_over":["` + old[0].RunID + `"]}}`)
	baseline, err := NewBaseline(schema.Selection{Ref: "test", Rows: slices.Concat(old, resumed)}, BaselineOptions{})
	if err != nil {
		t.Fatal(err)
	}
	want := "perfdb tag " + resumed[0].RunID + " baseline=exclude"
	if !strings.Contains(strings.Join(baseline.Warnings, "\n"), want) {
		t.Errorf("no %q in %q", want, baseline.Warnings)
	}
}
