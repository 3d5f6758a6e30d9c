package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"perfdb/ingest"
	"perfdb/internal/judge"
	"perfdb/internal/output/render"
	"perfdb/internal/setup/launch"
	"perfdb/query"
	"perfdb/schema"
)

type checkOptions struct {
	against string
	rules   []schema.Rule
	metrics []schema.Metric
	maxAge  time.Duration
	junit   string
}

func newCheckCommand(env *environment) *cobra.Command {
	var options checkOptions
	command := &cobra.Command{
		Use:   "check REF",
		Short: "Gate a run on a baseline, an aicr overlay, its history or your own rules",
		Long: `Hold the newest run of a REF against limits. A gate never passes by checking nothing: a
missing point or metric, an interrupted run, and another model, GPU or GPU count all fail it.

Exit codes: 0 passed, 3 failed, 4 no history to check against yet, 1 the check could not be made.

` + refHelp,
		Example: `  perfdb check latest --against gate.json
  perfdb check nightly --against nightly --max-age 12h --junit perf.xml
  perfdb check latest --against recipes/overlays/h100-eks-ubuntu-inference-dynamo.yaml
  perfdb check latest --require 'ttft_p99_ms<=500' --format markdown >> "$GITHUB_STEP_SUMMARY"`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			check, err := options.run(command.Context(), env, args[0])
			if options.junit != "" {
				if junitErr := writeJUnit(options.junit, check, err); junitErr != nil {
					return junitErr
				}
			}
			return err
		},
	}
	flags := command.Flags()
	flags.Func("against", "the `limits`: a baseline file, an aicr overlay, or a REF's history without this run", func(name string) error {
		if name == "" || options.against != "" { // either would drop limits unnoticed
			return errors.New("give one file or REF, and run check again for another")
		}
		options.against = name
		return nil
	})
	flags.Func("require", "a `rule` for every point, as 'ttft_p99_ms<=500'; a list, or repeated", func(text string) error {
		rules, err := schema.ParseRules(text)
		options.rules = append(options.rules, rules...)
		return err
	})
	flags.Func("max-age", "fail a run that started more than this `time` ago, as 12h or 2d", func(text string) (err error) {
		options.maxAge, err = parseAge(text)
		return err
	})
	bindMetrics(command, &options.metrics, "with --against REF, the `metrics` to limit (default: as in baseline)")
	flags.StringVar(&options.junit, "junit", "", "also write a JUnit report to this `file`")
	bindFormat(command, env)
	return command
}

// validateAgainst finds, before any load is sent, what would stop gateRun from checking against name.
func (e *environment) validateAgainst(ctx context.Context, name string) error {
	source, err := parseAgainst(name)
	if err == nil && source.baseline == nil && source.overlay == nil {
		if _, err = e.historyOf(ctx, name); errors.Is(err, query.ErrNoMatch) {
			e.log.Notef("%s has no runs yet, so this one will have no history to be checked against", name)
			err = nil
		}
	}
	return errors.Join(e.requireWholeWarehouse(), err)
}

// gateRun prints the check of a run that has just been stored. Its error carries the exit code.
func (e *environment) gateRun(ctx context.Context, runID, against string) error {
	if e.db != nil {
		e.db.Refresh()
	}
	_, err := checkOptions{against: against}.run(ctx, e, runID)
	return err
}

// run returns the check also where it failed, and nil where none could be made.
func (o checkOptions) run(ctx context.Context, env *environment, ref string) (*judge.Check, error) {
	if o.against == "" && len(o.rules) == 0 {
		return nil, usageErrorf("there is nothing to check; give --against a baseline file, an overlay or a REF, or --require a rule")
	}
	source, err := parseAgainst(o.against)
	if err != nil {
		return nil, err
	}
	if len(o.metrics) > 0 && (source.name == "" || source.baseline != nil || source.overlay != nil) {
		return nil, usageErrorf("--metric chooses the limits of --against REF; a file or a rule names its own metrics")
	}
	rows, err := env.newestRun(ctx, ref)
	if err := errors.Join(env.requireWholeWarehouse(), err); err != nil {
		return nil, err
	}
	gate := judge.Gate{Against: source.name, Rules: o.rules, MaxAge: o.maxAge, Now: env.now()}
	err = o.addLimits(ctx, env, &gate, source, rows)
	gate.NoHistory = errors.Is(err, judge.ErrNoHistory)
	if err != nil && !gate.NoHistory {
		return nil, err
	}
	check := gate.Check(schema.Selection{Ref: ref, Rows: rows})
	env.out.Check(check, env.log)
	switch {
	case check.Passed:
		return check, nil
	case check.Undecided():
		return check, withCode(exitNoHistory, err)
	}
	return check, env.gateFailed(check.Reasons())
}

func (o checkOptions) addLimits(ctx context.Context, env *environment, gate *judge.Gate, source against, run []schema.Result) (err error) {
	switch {
	case source.overlay != nil:
		if gate.Baseline, err = source.overlay.Limits(run); err != nil {
			gate.Problems = []string{err.Error()}
		}
	case source.baseline != nil:
		gate.Baseline = source.baseline
		gate.Baseline.Remarks = judge.Remarks{} // they were for whoever wrote the file
	case source.name != "":
		history, err := env.historyOf(ctx, source.name)
		if damaged := env.requireWholeWarehouse(); damaged != nil {
			return damaged
		} else if errors.Is(err, query.ErrNoMatch) {
			return fmt.Errorf("%w: %w", judge.ErrNoHistory, err)
		} else if err != nil {
			return err
		}
		gate.Baseline, err = judge.NewBaseline(history, judge.BaselineOptions{Metrics: o.metrics, Checked: run})
		return err
	}
	return nil
}

// historyOf returns the runs of an --against that is no file of limits.
func (e *environment) historyOf(ctx context.Context, name string) (schema.Selection, error) {
	history, err := e.selectRuns(ctx, name)
	if errors.Is(err, ingest.ErrUnknownFormat) {
		err = fmt.Errorf(`%s is no baseline (JSON with "limits"), no aicr overlay (kind: RecipeMetadata) and no result file`, name)
	}
	return history, err
}

// gateFailed gives the reasons on standard error, unless the terminal has just shown them.
func (e *environment) gateFailed(reasons []string) error {
	if e.out.Format == render.FormatTable {
		return withCode(exitGateFailed, errReported)
	}
	return withCode(exitGateFailed, errors.New("the gate fails: "+strings.Join(reasons, "; ")))
}

// writeJUnit writes a report also where no check was made, so that CI never reads the last one's.
func writeJUnit(path string, check *judge.Check, failure error) error {
	var report bytes.Buffer
	output := render.New(&report, render.FormatTable)
	if check == nil {
		output.JUnitError(launch.Redact(failure.Error()))
	} else {
		output.JUnit(check)
	}
	if output.Err() != nil {
		return output.Err()
	}
	return replaceFile(path, report.Bytes())
}
