package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge"
	"perfdb/internal/output/view"
)

type statusOptions struct {
	judge.StatusOptions
	changed bool
}

func newStatusCommand(env *environment) *cobra.Command {
	var options statusOptions
	command := &cobra.Command{
		Use:   "status [REF]",
		Short: "Show how every series stands against its gate, worst first",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return options.run(command.Context(), env, "")
			}
			if args[0] == "" {
				return usageErrorf("the REF is empty")
			}
			return options.run(command.Context(), env, args[0])
		},
	}
	command.Flags().BoolVar(&options.changed, "changed", false, "show only the series whose newest run changed their state")
	bindMaxAge(command, &options.MaxAge, "mark a series as stale if its newest run started more than this `time` ago, as 36h")
	bindMetrics(command, &options.Metrics, "the `metrics` to limit (default: those of perfdb baseline)")
	bindMaxShift(command, &options.MaxShift, "mark a series regressed for")
	bindSLO(command, &options.SLO)
	bindFormat(command, env)
	return command
}

func (o statusOptions) run(ctx context.Context, env *environment, ref string) error {
	db, err := env.query()
	if err != nil {
		return err
	}
	env.allowGarbage(400) // nearly all that is read stays in use until the end
	o.Now = env.now()
	all, err := judging.Status(ctx, db, ref, o.StatusOptions)
	if err != nil {
		return err
	}
	shown := slices.DeleteFunc(slices.Clone(all), func(s judge.Status) bool { return o.changed && !s.Changed })
	env.out.Judged(view.Status(shown, all, o.Now), env.log)
	var failing []string
	for _, s := range shown {
		if s.State.Fails() {
			failing = append(failing, s.Series.String()+" is "+string(s.State))
		}
	}
	if len(failing) == 0 {
		return nil
	}
	return gateFailed(env.out, failing)
}
