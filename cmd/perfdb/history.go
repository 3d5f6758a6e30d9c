package main

import (
	"github.com/spf13/cobra"

	"perfdb/internal/app/judging"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

func newHistoryCommand(env *environment) *cobra.Command {
	var metrics []schema.Metric
	var slo []schema.Rule
	command := &cobra.Command{
		Use:   "history REF",
		Short: "Chart a metric over time, and find where it changed",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			db, err := env.query()
			if err != nil {
				return err
			}
			history, err := judging.History(command.Context(), db, args[0], metrics, slo...)
			if err != nil {
				return err
			}
			env.out.Judged(view.History(history, env.out.Width), env.log)
			return nil
		},
	}
	bindMetrics(command, &metrics, "the `metrics` to follow (default: output_tok_s; slo_output_tok_s for a search)")
	bindSLO(command, &slo)
	bindAllWarnings(command, env)
	bindFormat(command, env)
	return command
}
