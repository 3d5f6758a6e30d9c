// Package running is the use case of `perfdb run`. NewPlan turns a request into
// a trial for each setup, and refuses what is wrong before any load is sent.
// The plan is forecast or measured, and its outcome is pushed, compared and gated.
package running

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"perfdb/internal/app"
	"perfdb/internal/measure/lab"
	"perfdb/internal/plan/spec"
	"perfdb/schema"
)

// A Plan is a request, understood and checked.
type Plan struct {
	// Trials has one for each setup, in the sweep's order, with those that a resumed sweep has completed.
	Trials []lab.Trial
	// Notes say where perfdb will differ from the tool that the spec was written for.
	Notes []string
}

// NewPlan contacts no server and writes nothing.
func NewPlan(request Request) (Plan, error) {
	template, err := NewTemplate(request)
	if err != nil {
		return Plan{}, err
	}
	variants, err := template.spec.Variants()
	if err != nil {
		return Plan{}, app.UsageErrorf("%w", err)
	}
	isSweep := variants[0].Label() != ""
	if isSweep && request.Start == "" && !request.DryRun {
		return Plan{}, app.UsageErrorf("%w", errSweepWithoutStart)
	}
	asksForMore := request.Flags["budget"] != nil || request.Flags["metric"] != nil
	if request.Resume != nil && request.Resume.hasCompleted(variants) && !asksForMore {
		return Plan{}, fmt.Errorf("%s is complete, so there is nothing to resume", request.Resume.ref)
	}
	recorded := template.spec.Recorded
	if isSweep {
		recorded.SweepID = cmp.Or(recorded.SweepID, schema.NewRunID())
	}
	plan := Plan{Notes: template.Notes()}
	for place, variant := range variants {
		recorded.Place = place
		trial, err := template.Trial(variant, recorded, request.Resume.runOf(variant))
		if err != nil {
			return Plan{}, err
		}
		if trial.Job.Sequential {
			trial.Labels.StudyID = recorded.SweepID
			trial.Labels.StudyStage = schema.StageSequential
		}
		plan.Trials = append(plan.Trials, trial)
	}
	return plan, plan.checkSequential(request)
}

var errSweepWithoutStart = errors.New("a sweep needs --start, " +
	"as --start 'vllm serve MODEL --max-num-seqs {n}' --sweep n=128,256")

// pending returns the trials that are still to be measured.
func (p Plan) pending() []lab.Trial {
	return slices.DeleteFunc(slices.Clone(p.Trials), func(trial lab.Trial) bool { return isDone(trial.Earlier) })
}

// Push says whether the runs are to be uploaded, and where to.
func (p Plan) Push() spec.Push {
	return p.Trials[0].Job.Push
}
