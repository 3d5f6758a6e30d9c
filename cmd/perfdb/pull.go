package main

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"perfdb/internal/app/importing"
	"perfdb/internal/app/sharing"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse/remote"
	"perfdb/internal/warehouse/store"
	"perfdb/query"
)

func newPullCommand(env *environment) *cobra.Command {
	var flags remoteFlags
	options := sharing.PullOptions{Select: query.SelectPacked}
	command := &cobra.Command{
		Use:   "pull [URL] [REF]",
		Short: "Download runs, corrections and removals from a bucket or shared folder",
		Args:  cobra.MaximumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 2 || len(args) == 1 && remote.IsLocation(args[0]) {
				flags.url = args[0]
				args = args[1:]
			}
			options.Ref = append(args, "")[0]
			return flags.pull(command.Context(), env, options)
		},
	}
	command.Flags().BoolVar(&options.NoRequests, "no-requests", false,
		"leave out the request rows, which a later pull can add")
	command.Flags().BoolVar(&options.AllowEmpty, "allow-empty", false,
		"only warn if REF selects no run, as on a job's first night")
	flags.bind(command, env)
	return command
}

func (f remoteFlags) pull(ctx context.Context, env *environment, options sharing.PullOptions) error {
	pulled, err := f.transfer(env, func(from sharing.Remote) (sharing.Transfer, error) { return from.Pull(ctx, options) })
	printTransfer(env.out, pulled)
	if pulled.Count(store.Removed) > 0 {
		env.log.Notef("removed runs are in the trash; perfdb list --trash shows them")
	}
	if pulled.Finished && pulled.Behind > 0 {
		env.log.Notef("this warehouse has later changes to %s; perfdb push shares them", view.Count(pulled.Behind, "run"))
	}
	return errors.Join(err, countOnce(ctx, env, pulled))
}

// countOnce mends what machines that imported one file at different lengths have doubled.
// It looks even if nothing came, since the last pull may have been killed before it did.
func countOnce(ctx context.Context, env *environment, pulled sharing.Transfer) error {
	if !pulled.Finished && len(pulled.Changes) == 0 {
		return nil
	}
	warehouse, err := env.warehouse()
	if err != nil {
		return err
	}
	arrived := slices.Collect(maps.Keys(pulled.Changes))
	scans := env.importScans(warehouse.Dir())
	notes, err := importing.CountOnce(ctx, warehouse, scans.scan, arrived)
	for _, note := range notes {
		env.log.Notef("%s", note)
	}
	return errors.Join(err, scans.close())
}
