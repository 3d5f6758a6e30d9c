package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/araddon/dateparse"
	"github.com/spf13/cobra"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge"
	"perfdb/internal/judge/aicr"
	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

const formatAicr render.Format = "aicr"

type baselineOptions struct {
	judge.BaselineOptions
	since       string
	concurrency []int
	out, update string
	tight       bool
}

func newBaselineCommand(env *environment) *cobra.Command {
	var options baselineOptions
	command := &cobra.Command{
		Use:   "baseline REF",
		Short: "Derive limits from history",
		Long: `Derive limits that an unchanged setup passes 99 times in 100, from the complete runs of a REF
that have its newest run's config.

Outliers are named and left out. A lasting improvement raises the limits; a regression never
lowers them, until --since or the tag baseline=accept on a run starts afresh from there. Runs
tagged baseline=exclude are skipped.

` + refHelp,
		Example: `  perfdb baseline nightly --out gate.json
  perfdb baseline nightly --since 30d --metric output_tok_s,ttft_p99_ms
  perfdb baseline gb200-qwen3-0.6b --margin 45% --format aicr
  perfdb baseline nightly --update recipes/overlays/gb200-eks-ubuntu-inference-dynamo.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return options.run(command.Context(), env, args[0])
		},
	}
	bindMetrics(command, &options.Metrics, "the `metrics` to limit (default: throughput, TTFT p50 and p99, TPOT p50)")
	bindPercent(command, &options.Margin, "margin", "set each limit this `percentage` from the center, as 45%")
	flags := command.Flags()
	flags.StringVar(&options.since, "since", "", "leave out runs before this `start`: a date, an age such as 30d, or a run")
	flags.IntSliceVar(&options.concurrency, "concurrency", nil, "limit only the points with these `concurrencies`")
	flags.StringVar(&options.out, "out", "", "write the baseline to this `file`, as JSON for check --against")
	flags.StringVar(&options.update, "update", "", "write the limits into this aicr `overlay`, in place")
	flags.BoolVar(&options.tight, "tight", false, "divide aicr's 10% tolerance out, so that it gates at the limits themselves")
	bindFormat(command, env, formatAicr)
	return command
}

func (o *baselineOptions) run(ctx context.Context, env *environment, ref string) error {
	forAicr := o.update != "" || env.out.Format == formatAicr
	if err := o.validate(forAicr); err != nil {
		return err
	}
	selection, err := env.selectRuns(ctx, ref)
	if err := errors.Join(env.requireWholeWarehouse(), err); err != nil {
		return err
	}
	if o.Since, err = env.parseSince(ctx, o.since); err != nil {
		return err
	}
	if len(o.concurrency) > 0 {
		o.Points = func(w schema.Workload) bool {
			return w.Concurrency != nil && slices.Contains(o.concurrency, *w.Concurrency)
		}
	}
	baseline, err := judge.NewBaseline(selection, o.BaselineOptions)
	if err != nil {
		return err
	}
	for _, wanted := range o.concurrency {
		if !slices.ContainsFunc(baseline.Limits, func(l judge.Limit) bool { return *l.Concurrency == wanted }) {
			return fmt.Errorf("%s has nothing to limit at concurrency %d; `perfdb show %[1]s` lists its points", ref, wanted)
		}
	}
	if forAicr {
		return o.runAicr(env, selection, baseline)
	}
	env.out.Judged(view.Baseline(baseline), env.log)
	return o.save(env, baseline)
}

func (o *baselineOptions) validate(forAicr bool) error {
	if o.tight && !forAicr {
		return usageErrorf("--tight is about aicr's tolerance; add --format aicr or --update OVERLAY")
	}
	for _, metric := range o.Metrics {
		if forAicr && !aicr.Gates(metric.Name) {
			return usageErrorf("aicr would never read a limit on %s; it gates output_tok_s and ttft_p99_ms", metric.Name)
		}
	}
	if info, err := os.Stat(o.out); err == nil && info.Mode().IsRegular() {
		if text, _ := judging.ReadGateFile(o.out); aicr.IsOverlay(text) { // a file that cannot be read is no overlay
			return usageErrorf("--out would replace the overlay %s with JSON; --update edits an overlay", o.out)
		}
	}
	return nil
}

// parseSince reads an age, a date in the local zone, or a REF, which stands for the start of its oldest run.
func (e *environment) parseSince(ctx context.Context, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if age, err := parseAge(text); err == nil {
		return e.now().Add(-age), nil
	}
	if runs, err := e.selectRuns(ctx, text); err == nil && !runs.Rows[0].StartedAt.IsZero() {
		return runs.Rows[0].StartedAt, nil
	}
	if _, err := dateparse.ParseStrict(text); errors.Is(err, dateparse.ErrAmbiguousMMDD) {
		return time.Time{}, usageErrorf("--since %s does not say which is the day and which the month; write it as 2026-01-31", text)
	}
	date, err := dateparse.ParseLocal(text)
	if err != nil || date.Year() < 1970 {
		return time.Time{}, usageErrorf("--since %s is not a date (2026-01-31), an age (30d) or a run with a start time", text)
	}
	return date, nil
}

func (o *baselineOptions) save(env *environment, baseline *judge.Baseline) error {
	if o.out == "" {
		return nil
	}
	var file bytes.Buffer
	output := render.New(&file, render.FormatJSON)
	if output.JSON(baseline); output.Err() != nil {
		return output.Err()
	}
	if err := replaceFile(o.out, file.Bytes()); err != nil {
		return err
	}
	env.log.Notef("wrote %s; gate a new run with: perfdb check latest --against %[1]s", o.out)
	return nil
}

func (o *baselineOptions) runAicr(env *environment, selection schema.Selection, all *judge.Baseline) (err error) {
	overlay, text := &aicr.Overlay{}, []byte(nil)
	if o.update != "" {
		if overlay, text, err = judging.ReadOverlay(o.update); err != nil {
			return err
		}
	}
	baseline, err := o.narrowTo(overlay, selection, all)
	if err != nil {
		return o.refusal(err)
	}
	block, err := aicr.NewBlock(baseline, o.tight)
	if err != nil {
		return o.refusal(err)
	}
	yaml, warnings := block.YAML()
	updated := text
	if o.update != "" {
		if updated, warnings, err = block.Update(text); err != nil {
			return o.refusal(err)
		}
	}
	baseline.Warnings = slices.Concat(baseline.Warnings, block.Warnings, warnings)
	if env.out.Format == formatAicr {
		fmt.Fprint(env.out, yaml)
		env.log.Remarks(baseline.Remarks)
	} else {
		env.out.Judged(view.Baseline(baseline), env.log)
	}
	if !bytes.Equal(updated, text) {
		if err := replaceFile(o.update, updated); err != nil {
			return err
		}
		env.log.Notef("updated %s", o.update)
	} else if o.update != "" {
		env.log.Notef("%s is up to date", o.update)
	}
	return o.save(env, baseline)
}

// narrowTo derives the limits again for aicr's one point and two metrics, since fewer limits are tighter.
func (o *baselineOptions) narrowTo(overlay *aicr.Overlay, selection schema.Selection, all *judge.Baseline) (*judge.Baseline, error) {
	if err := overlay.RunsInference(); err != nil {
		return nil, err
	}
	var workloads []schema.Workload
	for _, limit := range all.Limits {
		workloads = append(workloads, limit.Workload)
	}
	point, err := overlay.ChoosePoint(all.Setup, workloads)
	if err != nil {
		return nil, err
	}
	options := o.BaselineOptions
	options.Metrics, options.Points = nil, func(w schema.Workload) bool { return w.WorkloadID == point.WorkloadID }
	for _, metric := range schema.Metrics() {
		isLimited := func(l judge.Limit) bool { return l.WorkloadID == point.WorkloadID && l.Metric == metric.Name }
		if aicr.Gates(metric.Name) && slices.ContainsFunc(all.Limits, isLimited) {
			options.Metrics = append(options.Metrics, metric)
		}
	}
	return judge.NewBaseline(selection, options)
}

func (o *baselineOptions) refusal(err error) error {
	if o.update == "" {
		return err
	}
	return fmt.Errorf("%s is unchanged: %w", o.update, err)
}
