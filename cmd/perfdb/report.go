package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"perfdb/internal/app/tuning"
	"perfdb/internal/judge"
	"perfdb/internal/output/report"
	"perfdb/internal/plan/spec"
	"perfdb/schema"
)

var storedSpecs = report.Specs{SLO: spec.SLOOf, RepeatCommand: spec.RepeatCommand, Tuning: tuning.ProblemOf}

type reportOptions struct {
	report.Options
	out, chart, slo string
	format          string // html, svg or png
}

func newReportCommand(env *environment) *cobra.Command {
	options := reportOptions{Options: report.Options{Specs: storedSpecs}}
	command := &cobra.Command{
		Use:   "report [REF...]",
		Short: "Write the charts of some runs as one HTML file",
		RunE: func(command *cobra.Command, refs []string) error {
			if err := options.validate(refs); err != nil {
				return withCode(exitUsage, err)
			}
			return options.run(command.Context(), env, refs)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&options.out, "out", "o", "",
		"write to this `file`: .html, .svg, .png, or - for standard output (default: report.html, or CHART.svg)")
	flags.StringVar(&options.chart, "chart", "", "write only the chart of this `name`")
	flags.StringVar(&options.Title, "title", "", "the `heading` of the report or the chart (default: its REFs, or the chart's own)")
	flags.StringVar(&options.slo, "slo", "",
		"draw these latency `limits`, and judge sweeps by their throughput within them, as 'ttft_p99_ms<=500' (default: those of perfdb run --slo)")
	bindMetrics(command, &options.Compare.Metrics, "the `metrics` of the comparison and the history")
	bindPercent(command, &options.Compare.Noise, "noise",
		"take this `percentage` as the scatter between launches, in place of what is assumed or measured")
	flags.StringSliceVar(&options.Compare.Ignore, "ignore", nil,
		"compare points even where these `parts` of their workloads differ, such as concurrency or api")
	flags.BoolVar(&options.Compare.PerGPU, "per-gpu", false, "compare throughput per GPU, at points with the same load per GPU")
	return command
}

func (o *reportOptions) validate(refs []string) (err error) {
	if slices.Contains(refs, "") {
		return errors.New("a REF is empty; give none for the whole warehouse")
	}
	if o.Compare.Ignore, err = judge.ParseIgnore(o.Compare.Ignore); err != nil {
		return fmt.Errorf("--ignore: %w", err)
	}
	if o.slo != "" {
		if o.SLO, err = schema.ParseRules(o.slo); err != nil {
			return fmt.Errorf("--slo: %w", err)
		}
		if slices.ContainsFunc(o.SLO, func(rule schema.Rule) bool { return rule.Metric.Family == "" }) {
			return errors.New("--slo is drawn on the latency charts, so it takes only latencies and user_tok_s, as ttft_p99_ms<=500")
		}
	}
	name := "report"
	o.format = "html"
	if o.chart != "" {
		name = o.chart
		o.format = "svg"
	}
	o.out = cmp.Or(o.out, name+"."+o.format)
	switch extension := strings.ToLower(filepath.Ext(o.out)); {
	case extension == ".svg" || extension == ".png":
		o.format = extension[1:]
	case o.out == "-":
	case o.chart != "":
		return fmt.Errorf("--chart writes SVG or PNG, so end --out in .svg or .png, not %q", o.out)
	case extension != ".html" && extension != ".htm":
		return fmt.Errorf("--out is %q; end it in .html, or with --chart in .svg or .png", o.out)
	}
	return nil
}

func (o *reportOptions) run(ctx context.Context, env *environment, refs []string) error {
	db, err := env.query()
	if err != nil {
		return err
	}
	selections, err := report.Select(ctx, db, refs)
	if err != nil {
		return err
	}
	document, err := report.New(ctx, db, selections, o.Options)
	if err != nil {
		return err
	}
	env.log.Warnings(document.Warnings...)
	document.WarnOfSkipped(db.Problems()) // the file is read far from standard error
	var file bytes.Buffer
	if o.format == "html" {
		err = document.WriteHTML(&file)
	} else {
		err = document.WriteChart(&file, o.chart, o.format)
		env.log.Warnings(document.ChartWarnings(o.chart, o.format)...)
	}
	if err != nil && o.format != "html" && o.chart == "" {
		return withCode(exitUsage, err)
	} else if err != nil {
		return err
	}
	if o.out == "-" {
		_, _ = file.WriteTo(env.out) // which keeps its error
		return nil
	}
	if err := replaceFile(o.out, file.Bytes()); err != nil {
		return err
	}
	env.log.Notef("wrote %s (%s)", o.out, humanize.Bytes(uint64(file.Len())))
	return nil
}
