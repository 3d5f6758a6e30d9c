package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/internal/plan/spec"
	"perfdb/internal/setup/launch"
	"perfdb/query"
	"perfdb/schema"
)

type showOptions struct {
	matrix bool
	recipe bool
	metric string
}

func newShowCommand(env *environment) *cobra.Command {
	var options showOptions
	command := &cobra.Command{
		Use:   "show REF",
		Short: "Show a run with its setup",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			options.matrix = options.matrix || command.Flags().Changed("metric")
			return options.run(command.Context(), env, args[0])
		},
	}
	command.Flags().BoolVar(&options.matrix, "matrix", false, "show the results as a grid of context length by concurrency")
	command.Flags().StringVar(&options.metric, "metric", "output_tok_s",
		"show this `metric` in the grid's cells; implies --matrix")
	command.Flags().BoolVar(&options.recipe, "recipe", false,
		"print hardware, launch command, the perfdb run line and results as Markdown")
	bindFormat(command, env)
	command.MarkFlagsMutuallyExclusive("recipe", "matrix")
	return command
}

func (o *showOptions) run(ctx context.Context, env *environment, ref string) error {
	metric, err := schema.MetricNamed(o.metric)
	if err != nil {
		return withCode(exitUsage, err)
	}
	if metric.WithinSLO() {
		return usageErrorf("%s is no value of a single point; `perfdb capacity %s` shows it", metric.Name, ref)
	}
	rows, err := newestRun(ctx, env, ref)
	if err != nil {
		return err
	}
	switch {
	case !env.out.ForPeople():
		env.out.Rows(rows)
	case o.recipe:
		env.out.Format = render.FormatMarkdown
		env.out.Print(view.Recipe(rows, launch.Runnable(rows[0].LaunchCmd, rows[0].Env), spec.RepeatCommand(rows)))
		if view.HasBrokenAnswers(rows) { // whoever copies the recipe must know
			env.out.Print(view.Probed(rows))
		}
		return nil
	case o.matrix:
		grids := view.Grids(rows)
		if len(grids) == 0 {
			return fmt.Errorf("%s has no closed-loop point with a known context and concurrency, so no matrix; "+
				"leave out --matrix", ref)
		}
		env.out.Heading(view.Title(rows[0]))
		env.out.Print(view.Matrix(grids, metric, env.out.Medium()))
	default:
		env.out.Print(view.Setup(rows[0]))
		env.out.Gap()
		env.out.Print(view.Points(rows))
		env.out.Print(view.BrokenSLO(rows, spec.SLOOf(rows[0])))
	}
	prose(env).Print(view.Probed(rows))
	env.log.Warnings(view.PointWarnings(rows)...)
	return nil
}

// newestRun returns the rows of a REF's newest run, and says if it left others out.
func newestRun(ctx context.Context, env *environment, ref string) ([]schema.Result, error) {
	if ref == "" {
		return nil, usageErrorf("the REF is empty")
	}
	db, err := env.query()
	if err != nil {
		return nil, err
	}
	runs, total, err := db.List(ctx, ref, query.Page{Limit: 1})
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 { // removed this very moment
		return nil, fmt.Errorf("%w %q", query.ErrNoMatch, ref)
	}
	if total > 1 {
		env.log.Notef("%s selects %s; this is the newest, and %[1]s~1 is the one before",
			ref, view.Count(total, "run"))
	}
	return runs[0], nil
}
