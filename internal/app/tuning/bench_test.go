package tuning

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"perfdb/internal/app/running"
	"perfdb/internal/app/study"
	"perfdb/internal/judge/tuner"
	"perfdb/internal/plan/spec"
	"perfdb/internal/test/rowtest"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// A bench stands for the lab and the warehouse. Its servers are a surface, read with noise.
type bench struct {
	warehouse.Reader // a comparison uses only the methods below
	*Tuning
	surface surface
	noise   float64
	random  *rand.Rand
	// edit, if set, changes a launch's rows. It is given the launch's number, from 1.
	edit func(n int, rows []schema.Result) []schema.Result

	launches   []study.Launch
	startsFrom [][]schema.Workload
}

func (b *bench) Whole() (warehouse.Reader, error) { return b, nil }

func requestOf(s surface, flags spec.Flags) study.Request {
	request := running.Request{Flags: spec.Flags{}, Start: "./serve"}
	for i, name := range s.names {
		request.Start += fmt.Sprintf(" --%s {%[1]s}", name)
		request.Flags["sweep"] = append(request.Flags["sweep"], name+"="+strings.Join(s.values[i], ","))
	}
	maps.Copy(request.Flags, flags)
	return study.Request{Request: request, Command: "tune"}
}

func newBench(t *testing.T, s surface, seed uint64, flags spec.Flags) *bench {
	t.Helper()
	tuning, err := New(requestOf(s, flags))
	if err != nil {
		t.Fatal(err)
	}
	tuning.Problem.Seed = seed
	return &bench{Tuning: tuning, surface: s, noise: 0.03, random: rand.New(rand.NewPCG(seed, 2))}
}

func (b *bench) Launches() []study.Launch { return b.launches }

func (b *bench) Launch(ctx context.Context, step study.Step) (study.Launch, error) {
	plan, err := b.Study.Plan(step.Variant)
	if err != nil || ctx.Err() != nil {
		return study.Launch{}, fmt.Errorf("%w%w", err, ctx.Err())
	}
	trial, n := plan.Trials[0], len(b.launches)+1
	step.Adjust(&trial.Job)
	b.startsFrom = append(b.startsFrom, trial.Job.StartFrom)
	var rows []schema.Result
	for i, workload := range study.Workloads(trial.Job) {
		row := schema.Result{Run: trial.Labels, Workload: workload}
		row.RunID, row.LaunchID, row.Point = fmt.Sprintf("%08x%08[1]x", n), fmt.Sprint("launch", n), i
		row.StartedAt, row.RunStatus = rowtest.Start.Add(time.Duration(n)*time.Minute), schema.RunComplete
		row.StudyID, row.StudyStage = b.Study.ID(), step.Stage
		row.Model, row.Engine, row.LaunchCmd, row.Flags = "model", schema.EngineSim, trial.Start, step.Variant.Values
		b.measure(&row)
		rows = append(rows, row)
	}
	if b.edit != nil {
		rows = b.edit(n, rows)
	}
	for i := range rows {
		rows[i].Derive()
	}
	b.launches = append(b.launches, study.Launch{Label: step.Variant.Label(), Stage: step.Stage, Rows: rows})
	return b.launches[n-1], nil
}

func (b *bench) measure(row *schema.Result) {
	speed := b.surface.speed(row.Flags) * math.Exp(b.noise*b.random.NormFloat64())
	if speed == 0 {
		crash(row)
		return
	}
	row.Status, row.Completed, row.Failed = schema.StatusOK, new(200), new(0)
	row.OutputTokS, row.RequestPerS, row.TTFTP50 = &speed, new(speed/128), new(1e6/speed)
}

func crash(row *schema.Result) {
	*row = schema.Result{Run: row.Run, Setup: row.Setup, Position: row.Position, Workload: row.Workload}
	row.Status = schema.StatusFailed
}

func (b *bench) Related(context.Context, []schema.Result) ([]schema.Result, error) {
	var rows []schema.Result
	for _, launch := range b.launches {
		rows = append(rows, launch.Rows...)
	}
	return rows, nil
}

func (b *bench) Select(_ context.Context, runID string) (schema.Selection, error) {
	at := slices.IndexFunc(b.launches, func(l study.Launch) bool { return l.Rows[0].RunID == runID })
	return schema.Selection{Ref: runID, Rows: b.launches[at].Rows}, nil
}

func (*bench) ScanRequests(context.Context, string, func(...schema.Request) error) error { return nil }

func (b *bench) tune(t *testing.T) *tuner.Result {
	t.Helper()
	if err := b.Run(t.Context(), b); err != nil {
		t.Fatal(err)
	}
	result, err := b.Result(t.Context(), b, b.launches)
	if err != nil {
		t.Fatal(err)
	}
	if result.Launches > b.Problem.Budget || !result.Finished {
		t.Fatalf("%d launches of %d; finished: %t", result.Launches, b.Problem.Budget, result.Finished)
	}
	return result
}

// labels returns the setups that were launched at a stage.
func (b *bench) labels(stage string) []string {
	var labels []string
	for _, launch := range b.launches {
		if launch.Stage == stage {
			labels = append(labels, launch.Label)
		}
	}
	return labels
}

func distinct(labels []string) int { return len(slices.Compact(slices.Sorted(slices.Values(labels)))) }
