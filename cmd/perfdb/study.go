package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"perfdb/internal/app/running"
	"perfdb/internal/app/sharing"
	"perfdb/internal/app/study"
	"perfdb/internal/measure/lab"
	"perfdb/internal/output/view"
	"perfdb/internal/plan/spec"
)

// studyOptions are run's flags, as tune and bisect take them.
type studyOptions struct {
	runOptions
	command string
}

// bind leaves out the keys that no study uses, and those named.
func (o *studyOptions) bind(command *cobra.Command, without ...string) {
	o.command = command.Name()
	o.flags = spec.Flags{}
	keys := slices.DeleteFunc(slices.Clone(spec.Keys), func(key spec.Key) bool {
		return slices.Contains(study.UnusedKeys, key.Name) || slices.Contains(without, key.Name)
	})
	o.runOptions.bind(command, keys, "continue the search with this study_id, or with a run of this `REF`")
	command.Flags().Lookup("dry-run").Usage = "say what would be launched and estimate the time, without starting anything"
	command.PreRunE = func(command *cobra.Command, _ []string) error { return o.refuseEmpty(command) }
}

// request lacks the command's own options and its budget, which a resumed study has in Earlier.Options.
func (o *studyOptions) request(ctx context.Context, env *environment, args []string) (study.Request, error) {
	base, err := o.runOptions.request(env, args)
	request := study.Request{Request: base, Command: o.command}
	if err != nil || o.resume == "" && !study.IsRunID(request.Spec) {
		return request, err
	}
	runs, err := env.reader()
	if err != nil {
		return request, err
	}
	if o.resume != "" {
		request.Earlier, err = study.Find(ctx, runs, o.command, o.resume)
		return request, err
	}
	like, err := runs.Select(ctx, request.Spec)
	request.Like = like.Newest()
	return request, err
}

// conduct runs a study's loop, of which first is a launch, and then pushes what was stored.
// The loop prints its own result, after it has called done.
func (o *studyOptions) conduct(
	ctx context.Context, env *environment, s *study.Study, first running.Plan,
	loop func(launcher study.Launcher, done func()) error,
) error {
	push := first.Push()
	if push.Wanted { // a missing or misspelt URL should not cost a study
		if _, err := env.locateRemote(push.URL); err != nil {
			return err
		}
	}
	warehouse, err := env.warehouse()
	if err != nil {
		return err
	}
	meter := newRunMeter(env, first)
	err = loop(s.In(lab.Lab{Warehouse: warehouse, Observer: meter, Now: env.now}), meter.Close)
	meter.Close()
	err = o.explainStop(ctx, s, err)
	if stored := len(s.Stored().Runs); stored > 0 && err == nil {
		env.log.Notef("stored as %s with study_id=%s in %s", view.Count(stored, "run"), s.ID(), warehouse.Dir())
	}
	if !push.Wanted {
		return err
	}
	send := func(to sharing.Remote) (sharing.Transfer, error) { return s.Stored().Push(ctx, to) }
	pushErr := remoteFlags{url: push.URL}.push(env, env.log, send)
	if ctx.Err() != nil {
		return errors.Join(err, pushErr)
	}
	return withPushFailure(err, pushErr)
}

// explainStop says what a study that did not finish has kept, and how to go on.
func (o *studyOptions) explainStop(ctx context.Context, s *study.Study, cause error) error {
	if cause == nil || errors.Is(cause, errReported) {
		return cause
	}
	code := exitError
	if ctx.Err() != nil {
		code = exitInterrupted
		cause = withoutCancellation(cause)
	}
	if len(s.Launches()) == 0 && len(s.Stored().Runs) == 0 {
		return withCode(code, cause)
	}
	return withCode(code, fmt.Errorf("%w\nkept %s; to go on: perfdb %s --resume %s, with the same --start and --stop",
		cause, view.Count(len(s.Launches()), "launch"), o.command, s.ID()))
}
