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
		Long: `Correct the name, the setup's columns or the tags of every run of a REF. Other values
stay as they are, KEY= with no value removes one, and measurements never change. An imported run's
input_tokens, output_tokens, concurrency and rate can be corrected too, and so can a
started_at that perfdb had to guess.`,
		Example: `  perfdb tag latest name=tuned tags.pr=280
  perfdb tag old-results gpu=H200 gpu_count=8 --yes
  perfdb tag 3fa9c1 launch_cmd='vllm serve Qwen/Qwen3-32B-FP8 -tp 2'
  perfdb tag 'source_path=march/*' started_at=2026-03-04 --dry-run
  perfdb tag nightly~0 tags.baseline=accept`,
		Args: cobra.MinimumNArgs(2),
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
