package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"perfdb/internal/output/view"
	"perfdb/query"
	"perfdb/schema"
)

type rmOptions struct{ yes, undo bool }

func newRmCommand(env *environment) *cobra.Command {
	var options rmOptions
	command := &cobra.Command{
		Use:   "rm REF…",
		Short: "Move runs to the trash, or bring them back",
		Long: `Move every run of each REF to the warehouse's trash folder. With --undo, bring back the
runs in the trash that a REF selects or, without one, those of the last removal.`,
		Example: `  perfdb rm latest
  perfdb rm 'engine=perfdb-sim' --yes
  perfdb rm --undo
  perfdb rm --undo tp8-ref
  perfdb list --trash`,
		RunE: func(command *cobra.Command, refs []string) error {
			if options.undo {
				return restore(command.Context(), env, refs)
			} else if len(refs) == 0 {
				return usageErrorf("name the runs to remove with a REF, or restore the last ones with --undo")
			}
			return options.remove(command.Context(), env, refs)
		},
	}
	command.Flags().BoolVarP(&options.yes, "yes", "y", false, "remove without asking")
	command.Flags().BoolVar(&options.undo, "undo", false, "restore from the trash")
	return command
}

// runsOfAll returns the stored runs that any of refs selects, each once, oldest first.
func runsOfAll(ctx context.Context, env *environment, refs []string) ([][]schema.Result, error) {
	var rows []schema.Result
	seen := map[string]bool{}
	for _, ref := range refs {
		runs, err := env.storedRuns(ctx, ref)
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			if !seen[run[0].RunID] {
				seen[run[0].RunID], rows = true, append(rows, run...)
			}
		}
	}
	schema.SortResults(rows)
	return schema.SplitRuns(rows), nil
}

func (o *rmOptions) remove(ctx context.Context, env *environment, refs []string) error {
	runs, err := runsOfAll(ctx, env, refs)
	if err == nil && !o.yes {
		err = env.confirm("Remove", runs)
	}
	if err == nil {
		err = env.store.Remove(runIDs(runs))
	}
	if err == nil {
		env.log.Notef("moved %s to the trash; perfdb rm --undo takes that back", view.Count(len(runs), "run"))
	}
	return err
}

func restore(ctx context.Context, env *environment, refs []string) error {
	env.queryOptions.Trash = true
	var runs [][]schema.Result
	var err error
	if len(refs) > 0 {
		runs, err = runsOfAll(ctx, env, refs)
	} else {
		runs, err = lastRemoved(ctx, env)
	}
	if errors.Is(err, query.ErrNoMatch) {
		return fmt.Errorf("in the trash, %w", err)
	} else if err == nil {
		err = env.store.Restore(runIDs(runs))
	}
	if err == nil {
		env.log.Notef("restored %s", view.Count(len(runs), "run"))
	}
	return err
}

// lastRemoved relies on one removal giving all its runs one updated_at.
func lastRemoved(ctx context.Context, env *environment) ([][]schema.Result, error) {
	runs, _, err := env.listRuns(ctx, "", query.Page{SortBy: "updated_at"})
	if err != nil {
		return nil, err
	} else if len(runs) == 0 {
		return nil, errors.New("the trash is empty")
	}
	last := runs[0][0].UpdatedAt
	return slices.DeleteFunc(runs, func(run []schema.Result) bool { return !run[0].UpdatedAt.Equal(last) }), nil
}
