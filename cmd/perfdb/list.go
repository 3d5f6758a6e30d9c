package main

import (
	"context"

	"github.com/spf13/cobra"

	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/query"
)

// A table for people shows this many runs unless --limit says otherwise.
const listedRuns = 50

func newListCommand(env *environment) *cobra.Command {
	page := query.Page{GuessLast: true}
	var trash bool
	command := &cobra.Command{
		Use:     "list [REF]",
		Aliases: []string{"ls"},
		Short:   "List runs, newest first",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if page.Limit < 0 {
				return usageErrorf("--limit is %d; give 1 or more, or 0 for all", page.Limit)
			}
			if !command.Flags().Changed("limit") && env.out.Format == render.FormatTable {
				page.Limit = listedRuns
			}
			return list(command.Context(), env, append(args, "")[0], page, trash)
		},
	}
	command.Flags().IntVar(&page.Limit, "limit", 0,
		"show the newest `N` runs, or all with 0 (default: 50 in a table, otherwise all)")
	command.Flags().BoolVar(&trash, "trash", false, "list the runs that rm has removed")
	bindFormat(command, env)
	return command
}

func list(ctx context.Context, env *environment, ref string, page query.Page, trash bool) error {
	db, err := env.openQuery(query.Options{Trash: trash, ReadFile: env.readFileRef})
	if err != nil {
		return err
	}
	runs, total, err := db.List(ctx, ref, page)
	if err != nil {
		return err
	}
	if trash {
		defer noteReplaced(env)
	}
	switch empty := total == 0 && env.out.ForPeople(); {
	case empty && trash:
		if len(env.store.Replaced()) == 0 {
			env.log.Notef("the trash is empty")
		}
		return nil
	case empty && env.trinoFlag != "":
		env.log.Notef("the cluster's tables have no runs; perfdb push fills them")
		return nil
	case empty:
		env.log.Notef("warehouse %s has no runs; add some with perfdb run or perfdb import, or try perfdb demo",
			env.store.Dir())
		return nil
	}
	env.out.Runs(runs)
	if total > len(runs) {
		env.log.Notef("the newest %d of %s; --limit 0 shows all", len(runs), view.Count(total, "run"))
	}
	return nil
}
