package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge"
	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/internal/text/few"
	"perfdb/schema"
)

type checkOptions struct {
	judging.CheckRequest
	junit string
}

func newCheckCommand(env *environment) *cobra.Command {
	var options checkOptions
	command := &cobra.Command{
		Use:   "check REF",
		Short: "Gate a run on a baseline, an aicr overlay, its history or your own rules",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			options.Ref = args[0]
			options.Now = env.now()
			return options.run(command.Context(), env)
		},
	}
	flags := command.Flags()
	flags.Func("against", "hold the run to these `limits`: a baseline file, an aicr overlay, or a REF's history before this run", func(name string) error {
		if name == "" || options.Against != "" { // either would drop limits unnoticed
			return errors.New("give one file or REF, and run check again for another")
		}
		options.Against = name
		return nil
	})
	flags.Func("require", "hold every point to this `rule`, as 'ttft_p99_ms<=500'; may be a list, or repeated", func(text string) error {
		rules, err := schema.ParseRules(text)
		options.Rules = append(options.Rules, rules...)
		return err
	})
	bindMaxAge(command, &options.MaxAge, "fail a run that started more than this `time` ago, as 12h or 2d")
	bindSLO(command, &options.SLO)
	bindMustCatch(command, &options.MustCatch)
	bindMaxShift(command, &options.MaxShift, "exit 3 for")
	bindNodeGPUs(command, &options.NodeGPUs)
	bindMetrics(command, &options.Metrics, "with --against REF, the `metrics` to limit (default: those of perfdb baseline)")
	flags.StringVar(&options.junit, "junit", "", "also write a JUnit report to this `file`")
	bindAllWarnings(command, env)
	bindFormat(command, env)
	return command
}

// run writes the JUnit report before it prints, since a reader that stalls holds up the printing.
func (o checkOptions) run(ctx context.Context, env *environment) error {
	if info, err := os.Stat(o.junit); err == nil && info.Mode().IsRegular() {
		if err := o.writeJUnit(env, nil, errors.New("the check did not finish")); err != nil {
			return err
		}
	}
	var check *judge.Check
	db, err := env.query()
	if err == nil {
		check, err = judging.Check(ctx, db, o.CheckRequest)
	}
	reportErr := o.writeJUnit(env, check, err)
	if err == nil {
		err = printCheck(env.out, env.log, check)
	}
	return cmp.Or(reportErr, err)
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
	const mostReasons = 6 // the output has them all
	if out.Format == render.FormatTable {
		return withCode(exitGateFailed, errReported)
	}
	return withCode(exitGateFailed, errors.New("the gate fails: "+few.Joined(reasons, mostReasons, "; ")))
}

// writeJUnit writes a report also where no check was made, so that CI never reads the last one's.
func (o checkOptions) writeJUnit(env *environment, check *judge.Check, failure error) error {
	if o.junit == "" {
		return nil
	}
	var report bytes.Buffer
	output := render.New(&report, render.FormatTable)
	if check == nil {
		output.JUnit(view.ErrorJUnit(env.secrets.Message(failure.Error())))
	} else {
		output.JUnit(view.CheckJUnit(check))
	}
	if output.Err() != nil {
		return output.Err()
	}
	return replaceFile(o.junit, report.Bytes())
}
