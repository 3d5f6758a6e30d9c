package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/experiment"
	"perfdb/internal/render"
	"perfdb/schema"
)

func (r *runRequest) printResults(env *environment, runs [][]schema.Result) {
	if !env.out.ForPeople() && len(runs) > 0 {
		env.out.Rows(slices.Concat(runs...))
	}
	for i, rows := range runs {
		if env.out.ForPeople() {
			if i > 0 {
				env.out.Gap()
			}
			env.out.Heading(runTitle(rows[0]))
			env.out.Points(rows)
		}
		env.log.Warnings(render.PointWarnings(rows)...)
	}
}

// runTitle is as "tuned (3fa9c1d2e4b5a697): Qwen3-8B, fp8, 8 × H200, vllm 0.10.2".
func runTitle(row schema.Result) string {
	title := "run " + row.RunID
	if row.Name != "" {
		title = fmt.Sprintf("%s (%s)", row.Name, row.RunID)
	}
	facts := []string{cmp.Or(row.BaseModel, row.Model), row.Quantization, render.Hardware(row.Setup), strings.TrimSpace(row.Engine + " " + row.EngineVersion)}
	if facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }); len(facts) > 0 {
		title += ": " + strings.Join(facts, ", ")
	}
	return title
}

// conclude does what follows a finished experiment, and chooses its error.
func (r *runRequest) conclude(_ context.Context, _ *environment, outcome experiment.Outcome) error {
	return failureOf(outcome)
}

func failureOf(outcome experiment.Outcome) error {
	rows := slices.Concat(outcome.Runs...)
	failed := slices.DeleteFunc(slices.Clone(rows), func(row schema.Result) bool { return row.Status != schema.StatusFailed })
	if len(failed) == 0 {
		return errors.Join(outcome.LaunchFailures...)
	}
	return errors.Join(append(outcome.LaunchFailures,
		fmt.Errorf("%d of %s failed, and are stored so; the warnings say why", len(failed), render.Count(len(rows), "point")))...)
}
