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
		Long: "List runs, newest first, each with the output throughput of its best point.\n" +
			"A point is one workload at one load. Its repeats are averaged as in compare.\n" +
			"Runs whose date is a guess, marked with ~, follow the others.\n\n" + refHelp,
		Example: `  perfdb list
  perfdb list 'gpu=H200*,flags.max-num-seqs=512'
  perfdb list 'started_at<2026-01-01,engine_version>=0.10'
  perfdb list nightly --json`,
		Args: cobra.MaximumNArgs(1),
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

const refHelp = `A REF selects runs:
  tp8-ref              the runs with that name; a sweep's name selects all of NAME/…
  3fa9c1               the run whose id starts so
  latest, nightly~1    one run, counted back from the newest
  gpu=H200*,tags.pr=7  the runs that match every column, flag or tag given
  started_at<2026-03   the same with <, <=, > or >=, on dates, numbers and versions
  ./result.json        the runs in a file that import reads, without storing them`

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
