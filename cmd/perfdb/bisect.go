package main

import (
	"context"

	"github.com/spf13/cobra"

	"perfdb/internal/app/bisecting"
	"perfdb/internal/app/study"
	"perfdb/internal/judge/bisect"
	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
)

type bisectOptions struct {
	studyOptions
	commits bisecting.Range
	point   *int
}

func newBisectCommand(env *environment) *cobra.Command {
	o := &bisectOptions{}
	var point int
	command := &cobra.Command{
		Use:   "bisect [SPEC] --start COMMAND --good COMMIT --bad COMMIT",
		Short: "Find the commit that made a server slower",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("point") {
				o.point = &point
			}
			return o.run(command.Context(), env, args)
		},
	}
	flags := command.Flags()
	flags.StringVar(&o.commits.Good, "good", "", "a `commit` at which the server is still fast")
	flags.StringVar(&o.commits.Bad, "bad", "", "a later `commit` at which it is slow")
	flags.StringVar(&o.commits.Repo, "repo", "", "the repository's `folder` (default: the current one)")
	flags.StringSliceVar(&o.commits.Versions, "versions", nil,
		"search this `list` of versions or images, oldest first, in place of a repository's commits")
	flags.IntVar(&point, "point", 0, "measure only the point with this `number`, as --dry-run lists them")
	o.bind(command, "sweep", "engine-commit")
	flags.Lookup("budget").Usage = "make at most this `number` of launches (default 60)"
	flags.Lookup("metric").Usage = "the `metric` that got worse (default: throughput; e2e_p50_ms at a rate or trace)"
	bindFormat(command, env)
	return command
}

func (o *bisectOptions) run(ctx context.Context, env *environment, args []string) error {
	request, err := o.request(ctx, env, args)
	if err != nil {
		return err
	}
	bisection, err := bisecting.New(ctx, bisecting.Request{Request: request, Range: o.commits, Point: o.point})
	if err != nil {
		return err
	}
	env.log.Warnings(bisection.Notes...)
	env.log.Warnings(bisection.First.Notes...)
	if o.dryRun {
		forecast, err := bisection.Forecast()
		if err == nil {
			printDocument(env.out, forecast)
		}
		return err
	}
	return o.conduct(ctx, env, bisection.Study, bisection.First, func(launcher study.Launcher, done func()) error {
		result, err := bisection.Run(ctx, launcher, func(known string) {
			done()
			env.log.Notef("%s", known)
		})
		done()
		if err != nil {
			return err
		}
		env.log.Warnings(result.Warnings...)
		env.log.Gap()
		printDocument(env.out, result)
		if result.Verdict == bisect.Unreadable || result.Verdict == bisect.Unsteady {
			return errReported
		}
		return nil
	})
}

// A document is one answer: a view for people, an object in JSON and a row in CSV.
type document interface {
	View() view.Blocks
	Records() (columns []string, rows [][]any)
}

func printDocument(out *render.Output, answer document) {
	switch out.Format {
	case render.FormatJSON:
		out.JSON(answer)
	case render.FormatCSV:
		out.Data(answer.Records())
	default:
		out.Print(answer.View())
	}
}
