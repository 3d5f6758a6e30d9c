package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"perfdb/internal/app/study"
	"perfdb/internal/app/tuning"
	"perfdb/internal/judge"
	"perfdb/internal/output/view"
)

type tuneOptions struct {
	studyOptions
	maxShift judge.ShiftLimit
}

func newTuneCommand(env *environment) *cobra.Command {
	o := &tuneOptions{}
	command := &cobra.Command{
		Use:   "tune [SPEC]",
		Short: "Search a server's flags for the best setup",
		Args:  cobra.MaximumNArgs(1),
		RunE:  func(command *cobra.Command, args []string) error { return o.run(command.Context(), env, args) },
	}
	o.bind(command)
	bindMaxShift(command, &o.maxShift, "let no setup win with")
	for name, usage := range map[string]string{
		"budget":   fmt.Sprintf("make at most this many `launches`, including the final ones (default %d)", tuning.DefaultBudget),
		"metric":   "the `metric` to improve (default: throughput, within any --slo; e2e_p50_ms at a rate or trace)",
		"sweep":    "the values to try for {n} in --start, with the reference's first, as `n=256,64,128`; repeat it for each variable",
		"slo":      "`limits` that the load must hold, as 'ttft_p99_ms<=500,tpot_p50_ms<=50'",
		"fidelity": "probe each launch's answers (default where a swept value could change them); =false does not",
		"find-max": "search the load in each launch (default with --slo); =false measures only the loads given",
	} {
		command.Flags().Lookup(name).Usage = usage
	}
	bindFormat(command, env)
	return command
}

func (o *tuneOptions) run(ctx context.Context, env *environment, args []string) error {
	request, err := o.request(ctx, env, args)
	if err != nil {
		return err
	}
	if o.maxShift.IsSet() {
		request.Options = map[string]string{tuning.MaxShiftOption: o.maxShift.String()}
	}
	t, err := tuning.New(request)
	if err != nil {
		return err
	}
	t.Open = env.reader
	env.log.Warnings(t.First.Notes...)
	if t.WhyProbed != "" {
		env.log.Notef("%s", t.WhyProbed)
	}
	if o.dryRun {
		forecast, err := t.Forecast()
		if err == nil {
			env.out.Judged(forecast.View(), env.log)
		}
		return err
	}
	env.log.Notef("%s", view.TuningPlan(t.Problem))
	return o.conduct(ctx, env, t.Study, t.First, func(launcher study.Launcher, done func()) error {
		err := t.Run(ctx, launcher)
		done()
		if err != nil {
			return err
		}
		return printTuning(ctx, env, t, launcher.Launches())
	})
}

func printTuning(ctx context.Context, env *environment, t *tuning.Tuning, launches []study.Launch) error {
	runs, err := env.reader()
	if err != nil {
		return err
	}
	runs.Refresh()
	result, err := t.Result(ctx, runs, launches)
	if err != nil {
		return err
	}
	env.out.Judged(view.Tuning(result), env.log)
	if result.Winner != nil {
		return nil
	}
	if !env.out.ForPeople() {
		env.log.Warnings(view.TuningFinding(result))
	}
	return errReported
}
