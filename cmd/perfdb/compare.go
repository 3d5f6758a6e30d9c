package main

import (
	"context"

	"github.com/spf13/cobra"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge"
	"perfdb/internal/output/view"
)

type compareOptions struct {
	judge.CompareOptions
	long bool
}

func newCompareCommand(env *environment) *cobra.Command {
	var options compareOptions
	command := &cobra.Command{
		Use:   "compare A B... | SWEEP",
		Short: "Say what differs between setups, and whether B is better than A",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, refs []string) (err error) {
			if options.Ignore, err = judge.ParseIgnore(options.Ignore); err != nil {
				return usageErrorf("--ignore: %w", err)
			}
			if options.MustCatch > 0 && !options.Gate {
				return usageErrorf("--must-catch is a demand on a gate; add --fail-on-regression")
			}
			if options.MaxShift.IsSet() && !options.Gate {
				return usageErrorf("--max-shift is a demand on a gate; add --fail-on-regression")
			}
			return options.run(command.Context(), env, refs)
		},
	}
	bindColumns(command, &options.Metrics, judge.ComparableNamed,
		"the `metrics` or other numeric columns to compare (default: throughput, TTFT p50 and p99, TPOT p50)")
	bindSLO(command, &options.SLO)
	bindMustCatch(command, &options.MustCatch)
	bindMaxShift(command, &options.MaxShift, "exit 3 for")
	bindPercent(command, &options.Noise, "noise",
		"take this `percentage` as the scatter between launches, in place of what is assumed or measured")
	flags := command.Flags()
	flags.StringSliceVar(&options.Ignore, "ignore", nil,
		"compare points even where these `parts` of their workloads differ, such as concurrency or api")
	flags.BoolVar(&options.PerGPU, "per-gpu", false, "compare throughput per GPU, at points with the same load per GPU")
	flags.BoolVar(&options.Gate, "fail-on-regression", false, "exit 3 if anything is worse, or the answers are broken")
	flags.BoolVar(&options.long, "long", false, "print every value and interval, even for a matrix or several candidates")
	bindAllWarnings(command, env)
	bindFormat(command, env)
	return command
}

func (o compareOptions) run(ctx context.Context, env *environment, refs []string) error {
	db, err := env.query()
	if err != nil {
		return err
	}
	comparison, err := judging.Compare(ctx, db, refs, o.CompareOptions)
	if err != nil {
		return err
	}
	env.out.Judged(view.Comparison(comparison, o.long, env.out.Medium()), env.log)
	if o.Gate && !comparison.Gate.Passed {
		return gateFailed(env.out, comparison.Gate.Reasons)
	}
	return nil
}
