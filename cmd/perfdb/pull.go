package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"perfdb/internal/output/view"
	"perfdb/internal/warehouse/remote"
	"perfdb/internal/warehouse/store"
	"perfdb/query"
)

type pullOptions struct {
	transfer
	ref        string
	noRequests bool
}

func newPullCommand(env *environment) *cobra.Command {
	var options pullOptions
	command := &cobra.Command{
		Use:   "pull [URL] [REF]",
		Short: "Download runs, corrections and removals from a bucket or shared folder",
		Long: `Download the runs that this warehouse lacks, or those of them that REF selects. Runs that
are here get the remote's later corrections either way, and a removal moves its run to the
trash. It is safe to repeat or interrupt.

` + remoteHelp,
		Example: `  perfdb pull s3://team-bucket/perfdb
  perfdb pull --no-requests
  perfdb pull nightly
  perfdb pull gs://other-team/perfdb 'gpu=H200*'`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 2 || len(args) == 1 && remote.IsLocation(args[0]) {
				options.url, args = args[0], args[1:]
			}
			options.ref = append(args, "")[0]
			return options.run(command.Context(), env)
		},
	}
	command.Flags().BoolVar(&options.noRequests, "no-requests", false, "leave out the request rows, which a later pull can add")
	options.bind(command, env)
	return command
}

func (o *pullOptions) run(ctx context.Context, env *environment) error {
	location, err := env.locateRemote(o.url)
	if err != nil {
		return err
	}
	report, err := o.conduct(ctx, env, location, false, func(bucket *remote.Bucket, into *store.Warehouse, progress remote.Progress) (remote.Report, error) {
		options := remote.PullOptions{NoRequests: o.noRequests, Progress: progress}
		if o.ref != "" {
			options.Choose = o.choose
		}
		return bucket.Pull(ctx, into, options)
	})
	if errors.Is(err, query.ErrNoMatch) {
		err = fmt.Errorf("%w %q among the %s in %s", query.ErrNoMatch, o.ref, view.Count(report.Shared, "run"), location)
	}
	if err == nil || len(report.Changes) > 0 {
		printTransfer(env.out, "pull", "from", location, report)
	}
	if report.Count(store.Removed) > 0 {
		env.log.Notef("removed runs are in the trash; perfdb list --trash shows them")
	}
	if err == nil && report.Behind > 0 {
		env.log.Notef("this warehouse has later changes to %s; perfdb push shares them", view.Count(report.Behind, "run"))
	}
	return transferError("pull", report, err)
}

// choose applies the REF to the remote's results, which lie in dir.
func (o *pullOptions) choose(ctx context.Context, dir string) ([]string, error) {
	db, err := query.Open(dir, query.Options{})
	if err != nil {
		return nil, err
	}
	defer db.Close()
	selection, err := db.Select(ctx, o.ref)
	return runIDs(selection.Runs()), err
}
