package running

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/plan/spec"
	"perfdb/schema"
)

// cutShort returns a run of those flags that has measured its first point.
func cutShort(t *testing.T, flags spec.Flags, recorded spec.Recorded) *Interrupted {
	t.Helper()
	template, err := NewTemplate(Request{Flags: flags})
	if err != nil {
		t.Fatal(err)
	}
	trial, err := template.Trial(spec.Variant{}, recorded, nil)
	if err != nil {
		t.Fatal(err)
	}
	preview, err := trial.Job.Preview()
	if err != nil {
		t.Fatal(err)
	}
	row := schema.Result{Run: trial.Labels, Workload: preview.Points[0].Workload}
	row.RunStatus = schema.RunInterrupted
	earlier, err := InterruptedRun("latest", []schema.Result{row})
	if err != nil {
		t.Fatal(err)
	}
	return earlier
}

func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestResumingSendsTheSameRequests(t *testing.T) {
	for _, test := range []struct {
		key, stored, given, refusal string
	}{
		{"extra-body", `{"temperature":0}`, "", ""},
		{"extra-body", `{"temperature":0}`, `{"temperature":1.5}`, "another --extra-body"},
		{"extra-body", "", `{"temperature":0}`, "another --extra-body"},
		{"extra-body", `{"api_key":"abcdefgh1","n":1}`, `{"n": 1, "api_key": "abcdefgh2"}`, ""},
		{"extra-body", `{"api_key":"abcdefgh1"}`, "", "give it again"},
		{"header", "X-Api-Key: abcdefgh1", "X-Api-Key: abcdefgh2", ""},
		{"header", "X-Api-Key: abcdefgh1", "", "give it again"},
	} {
		flags := func(value string) spec.Flags {
			if value == "" {
				return spec.Flags{}
			}
			return spec.Flags{test.key: {value}}
		}
		_, err := NewPlan(Request{Resume: cutShort(t, flags(test.stored), spec.Recorded{}), Flags: flags(test.given)})
		wantRefusal(t, err, test.refusal)
	}
}

func TestResumingRefusesADatasetThatHasChanged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "prompts.jsonl")
	write := func(prompt string) {
		if err := os.WriteFile(path, []byte(`{"prompt":"`+prompt+`"}`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("the first text")
	flags := spec.Flags{"dataset": {path}, "concurrency": {"1,2"}}
	run := cutShort(t, flags, spec.Recorded{})
	study := cutShort(t, flags, spec.Recorded{Study: &spec.Study{Command: "tune"}})
	for prompt, refusal := range map[string]string{"the first text": "", "another text": "prompts.jsonl has changed"} {
		write(prompt)
		_, err := NewPlan(Request{Resume: run})
		wantRefusal(t, err, refusal)
		_, err = NewTemplate(Request{Resume: study})
		wantRefusal(t, err, refusal)
	}
}

func TestAResumedRunKeepsItsTagsAndNamesEveryRunThatItTookOver(t *testing.T) {
	earlier := cutShort(t, spec.Flags{"name": {"nightly"}}, spec.Recorded{})
	row := &earlier.runs[""][0]
	for _, runID := range []string{"first", "second"} {
		row.RunID = runID
		row.Tags = map[string]string{"baseline": "exclude"}
		plan, err := NewPlan(Request{Resume: earlier, Flags: spec.Flags{"tag": {"note=again"}}})
		if err != nil {
			t.Fatal(err)
		}
		row.Run = plan.Trials[0].Labels
	}
	if got := spec.RecordedOf(*row).TookOver; !slices.Equal(got, []string{"first", "second"}) {
		t.Errorf("it took over %v", got)
	}
	if row.Name != "nightly" || !maps.Equal(row.Tags, map[string]string{"baseline": "exclude", "note": "again"}) {
		t.Errorf("it is %s, with the tags %v", row.Name, row.Tags)
	}
}
