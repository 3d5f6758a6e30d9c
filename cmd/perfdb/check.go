package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge"
	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/internal/text/secret"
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

// run returns the check also where it failed, and nil where none could be made.
func (o checkOptions) run(ctx context.Context, env *environment, ref string) (*judge.Check, error) {
	db, err := env.query()
	if err != nil {
		return nil, err
	}
	check, err := judging.Check(ctx, db, judging.CheckRequest{
		Ref: ref, Against: o.against, Rules: o.rules, Metrics: o.metrics, MaxAge: o.maxAge, Now: env.now(),
	})
	if err != nil {
		return nil, err
	}
	return check, printCheck(env.out, env.log, check)
}

// printCheck returns the error that carries the check's exit code, or nil for a pass.
func printCheck(out, log *render.Output, check *judge.Check) error {
	out.Judged(view.Check(check), log)
	switch {
	case check.Passed:
		return nil
	case check.Undecided():
		return withCode(exitNoHistory, fmt.Errorf("%w to check against yet", judge.ErrNoHistory))
	}
	return gateFailed(out, check.Reasons())
}

// gateFailed gives the reasons on standard error, unless the terminal has just shown them.
func gateFailed(out *render.Output, reasons []string) error {
	if out.Format == render.FormatTable {
		return withCode(exitGateFailed, errReported)
	}
	return withCode(exitGateFailed, errors.New("the gate fails: "+strings.Join(reasons, "; ")))
}

// writeJUnit writes a report also where no check was made, so that CI never reads the last one's.
func writeJUnit(path string, check *judge.Check, failure error) error {
	var report bytes.Buffer
	output := render.New(&report, render.FormatTable)
	if check == nil {
		output.JUnit(view.ErrorJUnit(secret.Redact(failure.Error())))
	} else {
		output.JUnit(view.CheckJUnit(check))
	}
	if output.Err() != nil {
		return output.Err()
	}
	return replaceFile(path, report.Bytes())
}
