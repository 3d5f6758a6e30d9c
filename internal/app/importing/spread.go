package importing

import (
	"slices"
	"time"

	"perfdb/internal/setup"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// This file keeps tonight's flags from the earlier nights of a folder that grows.

// flagsAreOfSome says why the flags cannot be taken to hold for the runs that were imported before, or is "".
func (b *Batch) flagsAreOfSome(warehouse *store.Warehouse) string {
	if !b.request.Options.Fills() {
		return ""
	}
	var heads []*schema.Result
	isSuccessor := map[*Run]bool{}
	for _, old := range b.Misread {
		heads = append(heads, &old.Rows[0])
		for _, next := range old.successors {
			isSuccessor[next.run] = true
		}
	}
	for i := range b.Runs {
		run := &b.Runs[i]
		if run.file == nil || isSuccessor[run] || run.wasRemoved() {
			continue
		}
		if warehouse.StateOf(run.ID()) == store.Absent {
			return "the flags are taken to describe the new runs"
		}
		if rows, err := warehouse.Results(run.ID()); err == nil {
			heads = append(heads, &rows[0])
		}
	}
	if flag := b.flagOfOneRun(heads); flag != "" {
		return "the runs differ in what " + flag + " gives"
	}
	return ""
}

// flagOfOneRun names a flag that was given and in whose value the runs differ. So a
// job that is tried again, or that measured nothing tonight, spreads nothing either.
func (b *Batch) flagOfOneRun(heads []*schema.Result) string {
	differ := func(of func(*schema.Result) string) bool {
		return slices.ContainsFunc(heads, func(row *schema.Result) bool { return of(row) != of(heads[0]) })
	}
	isOfAnotherTime := func(row *schema.Result) bool { return row.StartedAt.Sub(heads[0].StartedAt).Abs() > time.Minute }
	given := b.request.Options
	switch {
	case !given.StartedAt.IsZero() && slices.ContainsFunc(heads, isOfAnotherTime):
		return "--started-at"
	case given.EngineCommit != "" && differ(func(row *schema.Result) string { return row.EngineCommit }):
		return "--engine-commit"
	case given.EngineVersion != "" && differ(func(row *schema.Result) string { return row.EngineVersion }):
		return "--engine-version"
	case given.LaunchCmd != "" && differ(func(row *schema.Result) string { return row.LaunchCmd }):
		return "--launch-cmd"
	case given.LaunchID != "" && differ(statedLaunch):
		return "--launch-id"
	}
	return ""
}

func statedLaunch(row *schema.Result) string {
	if setup.HasImportedLaunchID(row) {
		return ""
	}
	return row.LaunchID
}

// withoutFlags leaves a run only what its own file and path say.
func (r *Run) withoutFlags() {
	if r.file != nil {
		r.Results = r.plainByPath()
	}
}
