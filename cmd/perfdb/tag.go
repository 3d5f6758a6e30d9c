package main

import (
	"context"

	"github.com/spf13/cobra"

	"perfdb/internal/output/view"
)

func newTagCommand(env *environment) *cobra.Command {
	var yes, dryRun bool
	command := &cobra.Command{
		Use:   "tag REF KEY=VALUE…",
		Short: "Correct the name, setup or tags of runs",
		Args:  cobra.MinimumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			if dryRun {
				return previewTag(command.Context(), env, args[0], args[1:])
			}
			return tag(command.Context(), env, args[0], args[1:], yes)
		},
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "change several runs without asking")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "show what would change, and change nothing")
	bindFormat(command, env)
	return command
}

func tag(ctx context.Context, env *environment, ref string, args []string, yes bool) error {
	keeper, err := env.keeper("Change", yes)
	if err != nil {
		return err
	}
	changed, err := keeper.Tag(ctx, ref, args)
	if err != nil {
		return err
	}
	env.log.Notef("changed %s", view.Count(changed, "run"))
	return nil
}

func previewTag(ctx context.Context, env *environment, ref string, args []string) error {
	keeper, err := env.keeper("Change", true)
	if err != nil {
		return err
	}
	preview, err := keeper.PreviewTag(ctx, ref, args)
	if err != nil {
		return err
	}
	env.out.Judged(preview.View(), env.log)
	env.log.Notef("would change %d of %s", preview.Changed, view.Count(preview.Selected, "run"))
	return nil
}
