package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"perfdb/datasets"
	"perfdb/internal/measure/experiment"
	"perfdb/internal/output/view"
	"perfdb/internal/plan/spec"
)

type runOptions struct {
	flags       map[string][]string // those that a spec has too, by spec.Key.Name
	start, stop string
	resume      string
	dryRun      bool
	push        pushFlag
}

func newRunCommand(env *environment) *cobra.Command {
	o := &runOptions{flags: map[string][]string{}}
	command := &cobra.Command{
		Use:   "run [SPEC]",
		Short: "Measure an endpoint and store the results",
		Long: `Sends load to an OpenAI-compatible server and stores a row for each point, tagged with
the setup that served it. The points are the product of the lists of lengths and loads.
Ctrl-C keeps those that are finished.

SPEC is a perfdb YAML file, an inference-perf config or a preset; flags override it.
The presets are ` + strings.Join(datasets.PresetNames(), ", ") + ".",
		Example: `  perfdb run
  perfdb run --name tuned --isl 128 --osl 2048 --concurrency 64,256,960
  perfdb run --rate 5,10,20 --duration 2m --dataset text
  perfdb run --slo 'ttft_p99_ms<=500,tpot_p50_ms<=50' --find-max
  perfdb run context-matrix --dry-run
  perfdb run inference-perf-config.yml --name nightly --check nightly
  perfdb run --name seqs --start 'vllm serve Qwen/Qwen3-8B --max-num-seqs {n}' \
    --sweep n=128,256,512 --repeat 3`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return datasets.PresetNames(), cobra.ShellCompDirectiveDefault
		},
		RunE: func(command *cobra.Command, args []string) error {
			for name, value := range map[string]string{"start": o.start, "stop": o.stop, "resume": o.resume} {
				if value == "" && command.Flags().Changed(name) { // as from an unset variable
					return usageErrorf("--%s is empty", name)
				}
			}
			return o.run(command.Context(), env, args)
		},
	}
	o.bind(command)
	bindFormat(command, env)
	return command
}

// bind collects the flags as text, which package spec reads as it does a file's.
func (o *runOptions) bind(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(spec.Canonical(name))
	})
	setup := &cobra.Command{}
	new(setupFlags).bind(setup)
	for _, key := range spec.Keys {
		collect := func(text string) error {
			o.flags[key.Name] = append(o.flags[key.Name], text)
			return nil
		}
		switch {
		case key.Group == spec.GroupSetup:
			flags.Func(key.Name, setup.Flags().Lookup(key.Name).Usage, collect)
		case key.Kind == spec.Switch:
			flags.BoolFunc(key.Name, key.Usage, collect)
		case key.Usage != "":
			flags.Func(key.Name, key.Usage, collect)
		}
	}
	flags.StringVar(&o.start, "start", "", "a shell `command` that starts the server; perfdb waits for /health, measures and stops it")
	flags.StringVar(&o.stop, "stop", "", "a shell `command` that stops it, where ending its processes does not, as with a container")
	flags.StringVar(&o.resume, "resume", "", "continue the interrupted run or sweep that this `REF` selects")
	o.push.bind(command)
	flags.BoolVar(&o.dryRun, "dry-run", false, "list the points and estimate the time, without contacting the server")
}

func (o *runOptions) run(ctx context.Context, env *environment, args []string) error {
	request, err := o.request(ctx, env, o.push.takeURL(args))
	if err == nil {
		if o.resume == "" { // a stored spec may come from anyone
			o.push.defaultTo(request.spec)
		}
		err = o.push.validate(env)
	}
	if err != nil {
		return err
	}
	env.log.Warnings(request.spec.Notes...)
	if o.dryRun {
		return request.dryRun(env)
	}
	warehouse, err := env.warehouse()
	if err != nil {
		return err
	}
	for _, member := range request.members {
		if member.against != "" {
			if err := env.validateAgainst(ctx, member.against); err != nil {
				return fmt.Errorf("--check: %w", err)
			}
		}
	}
	meter := newRunMeter(env)
	outcome, err := experiment.Experiment{Runs: request.runs, Warehouse: warehouse, Observer: meter, Now: env.now}.Conduct(ctx)
	meter.Close()
	if env.db != nil {
		env.db.Refresh()
	}
	request.printResults(env, outcome.Runs)
	pushErr := o.push.send(ctx, env, request.runs, outcome.Runs)
	if err != nil {
		return errors.Join(o.cutShort(ctx, outcome, err), pushErr)
	}
	return withPushFailure(request.conclude(ctx, env, outcome), pushErr)
}

// cutShort says what an experiment that did not finish has kept, and how to go on.
func (o *runOptions) cutShort(ctx context.Context, outcome experiment.Outcome, cause error) error {
	points := 0
	for _, rows := range outcome.Runs {
		points += len(rows)
	}
	code := exitError
	if ctx.Err() != nil {
		code, cause = exitInterrupted, withoutCancellation(cause)
	}
	cause = errors.Join(outcome.LaunchFailures, cause)
	if points == 0 {
		return withCode(code, cause)
	}
	again := ""
	if o.start != "" {
		again = ", with the same --start and --stop"
	}
	return withCode(code, fmt.Errorf("%w\nkept %s; to go on: perfdb run --resume %s%s",
		cause, view.Count(points, "finished point"), outcome.Runs[0][0].RunID, again))
}

// withoutCancellation words an interruption plainly, and keeps what else went
// wrong beside it, such as a server that would not stop.
func withoutCancellation(err error) error {
	causes := []error{errors.New("interrupted")}
	var collect func(error)
	collect = func(err error) {
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			for _, part := range joined.Unwrap() {
				collect(part)
			}
		} else if !errors.Is(err, context.Canceled) {
			causes = append(causes, err)
		}
	}
	collect(err)
	return errors.Join(causes...)
}
