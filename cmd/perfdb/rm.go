package main

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"perfdb/internal/app/keeping"
	"perfdb/internal/output/view"
	"perfdb/internal/text/shell"
	"perfdb/query"
)

func newRmCommand(env *environment) *cobra.Command {
	var yes, undo bool
	command := &cobra.Command{
		Use:   "rm REF…",
		Short: "Move runs to the trash, or bring them back",
		RunE: func(command *cobra.Command, refs []string) error {
			if undo {
				return restore(command.Context(), env, refs)
			}
			return remove(command.Context(), env, refs, yes)
		},
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "remove without asking")
	command.Flags().BoolVar(&undo, "undo", false, "bring runs back from the trash")
	return command
}

func remove(ctx context.Context, env *environment, refs []string, yes bool) error {
	if len(refs) == 0 {
		return usageErrorf("name the runs to remove with a REF, or restore the last ones with --undo")
	}
	keeper, err := env.keeper("Remove", yes)
	if err != nil {
		return err
	}
	removed, err := keeper.Remove(ctx, refs)
	if err != nil {
		return err
	}
	env.log.Notef("moved %s to the trash; perfdb rm --undo takes that back", view.Count(removed, "run"))
	return nil
}

func restore(ctx context.Context, env *environment, refs []string) error {
	trash, err := env.openQuery(query.Options{Trash: true, ReadFile: keeping.RefuseFile})
	if err != nil {
		return err
	}
	restored, warnings, err := keeping.Keeper{Store: env.store, Runs: trash}.Restore(ctx, refs)
	if err != nil {
		return err
	}
	env.log.Warnings(warnings...)
	env.log.Notef("restored %s", view.Count(restored, "run"))
	return nil
}

// noteReplaced points to the old versions in the trash, which share their ids with stored runs and so are not listed.
func noteReplaced(env *environment) {
	if dirs := env.store.Replaced(); len(dirs) > 0 {
		newest := dirs[len(dirs)-1]
		env.log.Notef("earlier versions of replaced runs are in %s; to see the newest: perfdb list --db %s",
			filepath.Dir(newest), shell.Quote(newest))
	}
}
