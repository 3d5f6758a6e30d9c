package main

import (
	"context"
	"errors"
	"maps"

	"github.com/spf13/cobra"

	"perfdb/datasets"
	"perfdb/internal/app/running"
	"perfdb/internal/app/sharing"
	"perfdb/internal/measure/lab"
	"perfdb/internal/plan/spec"
)

type runOptions struct {
	flags       spec.Flags // those that a spec has too
	start, stop string
	resume      string
	dryRun      bool
}

func newRunCommand(env *environment) *cobra.Command {
	o := &runOptions{flags: spec.Flags{}}
	command := &cobra.Command{
		Use:   "run [SPEC]",
		Short: "Measure an endpoint and store the results",
		Args:  cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return datasets.PresetNames(), cobra.ShellCompDirectiveDefault
		},
		RunE: func(command *cobra.Command, args []string) error {
			if err := o.refuseEmpty(command); err != nil {
				return err
			}
			return o.run(command.Context(), env, args)
		},
	}
	o.bind(command, spec.Keys, "continue the run or sweep that this `REF` selects, and try its failed launches again")
	bindFormat(command, env)
	return command
}

func (o *runOptions) bind(command *cobra.Command, keys []spec.Key, resumeUsage string) {
	flags := command.Flags()
	bindKeys(flags, keys, o.flags)
	headGroups(flags, keys)
	allowBarePush(command, o.flags)
	flags.StringVar(&o.start, "start", "",
		"start the server with this shell `command`; perfdb waits for /health, measures, and then stops it")
	flags.StringVar(&o.stop, "stop", "",
		"stop the server with this shell `command`, where ending its processes is not enough, as with a container")
	flags.StringVar(&o.resume, "resume", "", resumeUsage)
	flags.BoolVar(&o.dryRun, "dry-run", false, "list the points and estimate the time, without contacting the server")
}

// refuseEmpty catches a value that came from an unset variable.
func (o *runOptions) refuseEmpty(command *cobra.Command) error {
	for name, value := range map[string]string{"start": o.start, "stop": o.stop, "resume": o.resume} {
		if value == "" && command.Flags().Changed(name) {
			return usageErrorf("--%s is empty", name)
		}
	}
	return nil
}

func (o *runOptions) run(ctx context.Context, env *environment, args []string) error {
	request, err := o.request(env, args)
	if err != nil {
		return err
	}
	if o.resume != "" {
		runs, err := env.reader()
		if err != nil {
			return err
		}
		request.Resume, err = running.FindInterrupted(ctx, runs, env.store, o.resume)
		if err != nil {
			return err
		}
	}
	plan, err := running.NewPlan(request)
	if err != nil {
		return err
	}
	if plan.Push().Wanted { // a missing or misspelt URL should not cost a run
		if _, err := env.locateRemote(plan.Push().URL); err != nil {
			return err
		}
	}
	env.log.Warnings(plan.Notes...)
	if o.dryRun {
		return dryRun(env, plan)
	}
	return measure(ctx, env, plan)
}

func (o *runOptions) request(env *environment, args []string) (running.Request, error) {
	push, args := splitPush(o.flags["push"], args)
	request := running.Request{
		Flags: maps.Clone(o.flags), Start: o.start, Stop: o.stop, DryRun: o.dryRun,
		DefaultAPIKey: env.getenv("OPENAI_API_KEY"), Stdin: env.stdin, Version: version,
	}
	delete(request.Flags, "push")
	if push != "" {
		request.Flags["push"] = []string{push}
	}
	if len(args) > 0 {
		request.Spec = args[0]
	}
	if o.resume != "" && request.Spec != "" {
		return request, usageErrorf("--resume takes the spec from the stored run; leave out %s", request.Spec)
	}
	return request, nil
}

func measure(ctx context.Context, env *environment, plan running.Plan) error {
	warehouse, err := env.warehouse()
	if err != nil {
		return err
	}
	withoutHistory, err := plan.ValidateGates(ctx, env.reader)
	if err != nil {
		return err
	}
	for _, against := range withoutHistory {
		env.log.Notef("%s has no runs yet, so this one will have no history to be checked against", against)
	}
	meter := newRunMeter(env, plan)
	outcome, err := plan.Measure(ctx, lab.Lab{Warehouse: warehouse, Observer: meter, Now: env.now})
	meter.Close()
	printRuns(env, outcome, meter)

	var pushErr error
	if plan.Push().Wanted {
		send := func(to sharing.Remote) (sharing.Transfer, error) { return outcome.Push(ctx, to) }
		pushErr = remoteFlags{url: plan.Push().URL}.push(env, env.log, send)
	}
	if err != nil {
		return errors.Join(cutShort(ctx, outcome, err), pushErr)
	}
	return withPushFailure(printVerdicts(ctx, env, outcome), pushErr)
}
