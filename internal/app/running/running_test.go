package running

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"perfdb/internal/app"
	"perfdb/internal/app/sharing"
	"perfdb/internal/plan/spec"
	"perfdb/internal/warehouse"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

func mustPlan(t *testing.T, request Request) Plan {
	t.Helper()
	plan, err := NewPlan(request)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestASweepIsATrialForEachValue(t *testing.T) {
	const container = `[{"Config":{"Image":"vllm/vllm-openai","Cmd":["m"]}}]`
	plan := mustPlan(t, Request{
		Flags: spec.Flags{"name": {"seqs"}, "sweep": {"n=1,4"}, "concurrency": {"{n}"}, "setup-from": {"-"}},
		Start: "vllm serve m --port 800{n}", Stop: "stop {n}",
		DefaultAPIKey: "hunter2", Stdin: strings.NewReader(container),
	})
	var got []string
	for _, trial := range plan.Trials {
		job := trial.Job
		got = append(got, fmt.Sprintln(trial.Labels.Name, trial.Labels.Tags, trial.Stop, job.URLs, job.Points[0].Concurrency))
		if job.APIKey != "hunter2" || strings.Contains(trial.Labels.Spec, "hunter2") {
			t.Errorf("the key is %q, and the spec %s", job.APIKey, trial.Labels.Spec)
		}
		if string(job.Setup.SetupFrom) != container {
			t.Errorf("%s has the setup %q", trial.Labels.Name, job.Setup.SetupFrom)
		}
	}
	want := []string{
		"seqs/n=1 map[n:1] stop 1 [http://localhost:8001] 1\n", "seqs/n=4 map[n:4] stop 4 [http://localhost:8004] 4\n",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	first := spec.RecordedOf(schema.Result{Run: plan.Trials[0].Labels})
	second := spec.RecordedOf(schema.Result{Run: plan.Trials[1].Labels})
	if first.SweepID == "" || first.SweepID != second.SweepID || second.Variant != "n=4" {
		t.Errorf("recorded %+v and %+v", first, second)
	}
}

func TestWrongRequestsAreWrongUsage(t *testing.T) {
	for want, request := range map[string]Request{
		"each launch gets its own id": {Start: "serve", Flags: spec.Flags{"launch-id": {"mine"}}},
		"--launch-id labels":          {Start: "serve", Spec: "-", Stdin: strings.NewReader("launch_id: mine")},
		"give both":                   {Stop: "stop"},
		"a sweep needs --start":       {Flags: spec.Flags{"sweep": {"n=1,2"}}},
		"--start has no {n}":          {Start: "serve", Flags: spec.Flags{"sweep": {"n=1,2"}}},
		"--gpus: \"many\"":            {Start: "serve {n}", Flags: spec.Flags{"sweep": {"n=1,many"}, "gpus": {"{n}"}}},
		"--check: it is empty":        {Flags: spec.Flags{"check": {""}}},
		"is not a commit":             {Flags: spec.Flags{"engine-commit": {"main"}}},
	} {
		_, err := NewPlan(request)
		if _, isUsage := errors.AsType[app.UsageError](err); !isUsage || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// listedRuns is a warehouse, newest first, in which any REF selects every run.
type listedRuns struct {
	warehouse.Reader
	runs [][]schema.Result
}

func (l listedRuns) List(_ context.Context, _ string, page warehouse.Page) ([][]schema.Result, int, error) {
	rest := l.runs[page.Skip:]
	return rest[:min(len(rest), page.Limit)], len(l.runs), nil
}

// sweepRun has a spec as the first release stored it, which took --launch-id
// beside --start, and a push that somebody has added since.
func sweepRun(name, sweepID, variant, status string) []schema.Result {
	stored := `{"launch_id":"mine","name":"seqs","push":"s3://theirs",` +
		`"recorded":{"start":"serve {n}","sweep_id":"` + sweepID + `","variant":"` + variant + `"},"sweep":["n=2,4,8"],` +
		`"workloads":[{"concurrency":[1,2],"input_tokens":[32],"output_tokens":[4],"phase":["serve"],"requests":4}]}`
	return []schema.Result{{
		Run: schema.Run{
			RunID: schema.NewRunID(), Name: name, Source: schema.SourcePerfdb, RunStatus: status, Spec: stored,
			StartedAt: time.Unix(1e9, 0),
		},
		Workload: schema.Workload{Phase: schema.PhaseServe},
		Outcome:  schema.Outcome{Status: schema.StatusOK},
	}}
}

func TestResumingFindsASweepsRunsWhateverTheirNames(t *testing.T) {
	const sweepID = "573883345a9d05dd"
	interrupted := sweepRun("seqs/n=4", sweepID, "n=4", schema.RunInterrupted)
	renamed := sweepRun("renamed", sweepID, "n=2", schema.RunComplete)
	superseded := sweepRun("seqs/n=2", sweepID, "n=2", schema.RunInterrupted)
	foreign := sweepRun("seqs/n=8", "0000000000000001", "n=8", schema.RunComplete)
	runs := slices.Concat([][]schema.Result{interrupted}, slices.Repeat([][]schema.Result{foreign}, 2500),
		[][]schema.Result{renamed, superseded})
	files, err := store.Open(t.TempDir())
	if err == nil {
		_, err = files.Put(schema.Bundle{Results: interrupted})
	}
	if err != nil {
		t.Fatal(err)
	}
	found, err := FindInterrupted(t.Context(), listedRuns{runs: runs}, files, "seqs")
	if err != nil {
		t.Fatal(err)
	}

	plan := mustPlan(t, Request{Resume: found, Start: "serve {n}"})
	var got []string
	for _, trial := range plan.pending() {
		got = append(got, fmt.Sprint(trial.Labels.Name, " after ", len(trial.Earlier)))
		if recorded := spec.RecordedOf(schema.Result{Run: trial.Labels}); recorded.SweepID != sweepID {
			t.Errorf("%s left its sweep for %q", trial.Labels.Name, recorded.SweepID)
		}
	}
	if diff := cmp.Diff([]string{"seqs/n=4 after 1", "seqs/n=8 after 0"}, got); diff != "" {
		t.Error(diff)
	}
	if plan.Push().Wanted {
		t.Error("a stored spec chose a bucket to write to")
	}
	if _, err := NewPlan(Request{Resume: found, Start: "serve {n}", Flags: spec.Flags{"launch-id": {"x"}}}); err == nil {
		t.Error("a typed --launch-id was taken beside --start")
	}
}

func TestAnOutcomeWithoutRunsPushesNothing(t *testing.T) {
	transfer, err := Outcome{}.Push(t.Context(), sharing.Remote{URL: "not a URL"})
	if err != nil || transfer.Finished {
		t.Errorf("%+v, %v", transfer, err)
	}
}

func TestAForecastAddsRepeatsAndPauses(t *testing.T) {
	forecast, err := mustPlan(t, Request{Start: "serve {n}", Flags: spec.Flags{
		"sweep": {"n=2,4"}, "rate": {"{n}"}, "requests": {"40"}, "repeat": {"3"}, "pause": {"1s"},
	}}).Forecast()
	const want = 3*20*time.Second + 3*10*time.Second + 5*time.Second
	if err != nil || forecast.Time != want || forecast.Launches != 6 || forecast.Points[1].Run != "sweep/n=4" {
		t.Errorf("%+v, %v", forecast, err)
	}
}

func TestAForecastTimesTheWholeSearch(t *testing.T) {
	for arrival, want := range map[string]time.Duration{"constant": 150 * time.Second, "poisson": 500 * time.Second} {
		forecast, err := mustPlan(t, Request{Flags: spec.Flags{
			"rate": {"10"}, "arrival": {arrival}, "slo": {"ttft_p99_ms<=800"}, "find-max": {"true"},
		}}).Forecast()
		if err != nil || forecast.SearchTime != want {
			t.Errorf("%s: %v, want %v: %v", arrival, forecast.SearchTime, want, err)
		}
	}
}
