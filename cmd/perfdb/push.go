package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse/remote"
	"perfdb/internal/warehouse/store"
)

func newPushCommand(env *environment) *cobra.Command {
	var options transfer
	command := &cobra.Command{
		Use:   "push [URL]",
		Short: "Upload runs, corrections and removals to a bucket or shared folder",
		Long: `Upload the runs that the remote lacks, with tag corrections and removals. It is safe to
repeat, to interrupt, and to run on several machines at once.

` + remoteHelp,
		Example: `  perfdb push s3://team-bucket/perfdb
  perfdb push 's3://perfdb?endpoint=http://minio:9000&use_path_style=true&region=us-east-1'
  perfdb push file:///mnt/team/perfdb --remember
  perfdb push`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			options.url = append(args, "")[0]
			return options.push(command.Context(), env, env.out, nil)
		},
	}
	options.bind(command, env)
	return command
}

// push uploads the runs named, or with nil all.
func (t transfer) push(ctx context.Context, env *environment, out *render.Output, runIDs []string) error {
	location, err := env.locateRemote(t.url)
	if err != nil {
		return err
	}
	// A remembered folder was there once. Made anew, it would lie on this machine's own disk.
	if dir := location.Folder(); dir != "" && t.url == "" && env.getenv("PERFDB_REMOTE") == "" {
		if _, err := os.Stat(dir); err != nil {
			return fmt.Errorf("the remembered remote is out of reach (%w); check that it is mounted, or give its URL to make it anew", err)
		}
	}
	report, err := t.conduct(ctx, env, location, true, func(bucket *remote.Bucket, from *store.Warehouse, progress remote.Progress) (remote.Report, error) {
		return bucket.Push(ctx, from, remote.PushOptions{Only: runIDs, Progress: progress})
	})
	if err == nil || len(report.Changes) > 0 {
		printTransfer(out, "push", "to", location, report)
	}
	if err == nil && report.Behind > 0 {
		env.log.Notef("the remote has later changes to %s; perfdb pull brings them here", view.Count(report.Behind, "run"))
	}
	return transferError("push", report, err)
}
