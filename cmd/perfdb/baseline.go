package main

import (
	"bytes"
	"context"
	"fmt"
	"os"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge"
	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse"
)

const formatAicr render.Format = "aicr"

type baselineOptions struct {
	request judging.BaselineRequest
	aicr    judging.AicrRequest
	out     string
	dryRun  bool
}

func newBaselineCommand(env *environment) *cobra.Command {
	var options baselineOptions
	command := &cobra.Command{
		Use:   "baseline REF",
		Short: "Derive limits from history",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			options.request.Ref = args[0]
			options.request.Now = env.now()
			return options.run(command.Context(), env)
		},
	}
	request := &options.request
	bindMetrics(command, &request.Metrics, "the `metrics` to limit (default: throughput, TTFT p50 and p99, TPOT p50)")
	bindSLO(command, &request.SLO)
	bindPercent(command, &request.Margin, "margin", "set each limit this `percentage` from the typical level, as 45%, in place of deriving it from the noise")
	bindMaxShift(command, &request.MaxShift, "leave out runs with")
	flags := command.Flags()
	flags.StringVar(&request.Since, "since", "", "leave out runs before this `start`: a date, an age such as 30d, or a run")
	flags.IntSliceVar(&request.Concurrency, "concurrency", nil, "limit only the points with these `concurrencies`")
	flags.StringVar(&options.out, "out", "", "write the baseline to this `file`, as JSON for check --against")
	flags.StringVar(&options.aicr.Overlay, "update", "", "write the limits into this aicr `overlay`, in place")
	flags.BoolVar(&options.dryRun, "dry-run", false, "with --update, print the change as a diff and write nothing")
	flags.BoolVar(&options.aicr.Tight, "tight", false, "allow for the 10% tolerance that aicr adds, so that it gates at exactly these limits")
	bindNodeGPUs(command, &options.aicr.NodeGPUs)
	bindAllWarnings(command, env)
	bindFormat(command, env, formatAicr)
	return command
}

func (o *baselineOptions) run(ctx context.Context, env *environment) error {
	forAicr := o.aicr.Overlay != "" || env.out.Format == formatAicr
	if err := o.validate(forAicr); err != nil {
		return err
	}
	db, err := env.query()
	if err != nil {
		return err
	}
	if forAicr {
		return o.runAicr(ctx, env, db)
	}
	baseline, err := judging.Baseline(ctx, db, o.request)
	if err != nil {
		return err
	}
	env.out.Judged(view.Baseline(baseline), env.log)
	return o.save(env, baseline)
}

func (o *baselineOptions) validate(forAicr bool) error {
	info, err := os.Stat(o.out)
	switch {
	case o.aicr.Tight && !forAicr:
		return usageErrorf("--tight is about aicr's tolerance; add --format aicr or --update OVERLAY")
	case o.aicr.NodeGPUs > 0 && !forAicr:
		return usageErrorf("--node-gpus scales aicr's floor; add --format aicr or --update OVERLAY")
	case o.dryRun && (o.aicr.Overlay == "" || o.out != ""):
		return usageErrorf("--dry-run shows what --update OVERLAY would change; give that, and no --out")
	case err == nil && info.Mode().IsRegular() && judging.IsOverlay(o.out):
		return usageErrorf("--out would replace the overlay %s with JSON; --update edits an overlay", o.out)
	}
	return nil
}

func (o *baselineOptions) save(env *environment, baseline *judge.Baseline) error {
	if o.out == "" {
		return nil
	}
	var file bytes.Buffer
	output := render.New(&file, render.FormatJSON)
	output.JSON(baseline)
	if output.Err() != nil {
		return output.Err()
	}
	if err := replaceFile(o.out, file.Bytes()); err != nil {
		return err
	}
	env.log.Notef("wrote %s; gate a new run with: perfdb check latest --against %[1]s", o.out)
	return nil
}

func (o *baselineOptions) runAicr(ctx context.Context, env *environment, runs warehouse.Reader) error {
	thresholds, err := judging.Aicr(ctx, runs, o.request, o.aicr)
	if err != nil {
		return err
	}
	path := o.aicr.Overlay
	switch {
	case o.dryRun && env.out.Format == render.FormatTable:
		fmt.Fprintf(env.out, "%s", diff.Diff(path, thresholds.Before, path, thresholds.After))
		env.log.Remarks(thresholds.Baseline.Remarks)
	case env.out.Format == formatAicr:
		fmt.Fprint(env.out, thresholds.Block)
		env.log.Remarks(thresholds.Baseline.Remarks)
	default:
		env.out.Judged(view.Baseline(thresholds.Baseline), env.log)
	}
	switch {
	case path == "":
	case bytes.Equal(thresholds.Before, thresholds.After):
		env.log.Notef("%s is up to date", path)
	case o.dryRun:
		env.log.Notef("%s is unchanged; without --dry-run it is updated", path)
	default:
		if err := replaceFile(path, thresholds.After); err != nil {
			return err
		}
		env.log.Notef("updated %s", path)
	}
	return o.save(env, thresholds.Baseline)
}
