package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"perfdb/internal/app/running"
	"perfdb/internal/judge"
	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
)

// prose is where run prints what is not a row, so that JSON or CSV on standard output stays one document.
func prose(env *environment) *render.Output {
	if env.out.ForPeople() {
		return env.out
	}
	return env.log
}

func dryRun(env *environment, plan running.Plan) error {
	forecast, err := plan.Forecast()
	if err != nil {
		return err
	}
	if env.out.ForPeople() {
		env.out.Print(forecast.View())
	} else {
		env.out.Data(forecast.Records())
	}
	env.log.Warnings(forecast.Notes...)
	if forecast.ForOneGPU {
		env.log.Notef("the concurrency is for one GPU; a real run multiplies it by the server's, or by --gpus")
	}
	return nil
}

func printRuns(env *environment, outcome running.Outcome, meter runMeter) {
	if rows := outcome.NewRows(); !env.out.ForPeople() && len(rows) > 0 {
		env.out.Rows(rows)
	}
	for i, run := range outcome.New() {
		if env.out.ForPeople() {
			if i > 0 {
				env.out.Gap()
			}
			env.out.Heading(view.Title(run.Rows[0]))
			env.out.Print(view.Results(run.Rows, env.out.Medium()))
		}
		judged, doubted := run.Rows, run.Rows
		if answers := run.Answers(); len(answers) > 0 {
			prose(env).Print(viewAnswers(answers))
			judged = lowestBroken(answers)
			doubted = withoutPassingProbes(run.Rows, answers)
		}
		prose(env).Print(view.BrokenSLO(judged, run.Trial.Job.SLO))
		prose(env).Print(view.Probed(run.Rows))
		env.log.Warnings(view.PointWarnings(meter.withoutWarned(doubted))...)
		env.log.Notef("stored as run %s in %s", run.Rows[0].RunID, env.store.Dir())
	}
}

// printVerdicts prints a sweep's comparison and each run's check, and chooses the error.
func printVerdicts(ctx context.Context, env *environment, outcome running.Outcome) error {
	out := prose(env)
	comparison, err := outcome.Compare(ctx, env.reader)
	if err != nil { // the runs are stored all the same
		env.log.Warnings("the setups are not compared: " + err.Error())
	} else if comparison != nil {
		out.Gap()
		out.Judged(view.Comparison(comparison, false, out.Medium()), env.log)
	}
	var worst error
	for _, run := range outcome.Runs {
		check, err := run.Check(ctx, env.reader, env.now())
		if check != nil {
			out.Gap()
			err = printCheck(out, env.log, check)
		}
		if err != nil && (worst == nil || errors.Is(worst, judge.ErrNoHistory)) { // that gives way to any other outcome
			worst = err
		}
	}
	return cmp.Or(outcome.Failure(), worst)
}

// cutShort says what a run that did not finish has kept, and how to go on.
func cutShort(ctx context.Context, outcome running.Outcome, cause error) error {
	code := exitError
	if ctx.Err() != nil {
		code = exitInterrupted
		cause = withoutCancellation(cause)
	}
	cause = errors.Join(outcome.LaunchFailures, cause)
	rows := outcome.NewRows()
	if len(rows) == 0 {
		return withCode(code, cause)
	}
	again := ""
	if outcome.Runs[0].Trial.Start != "" {
		again = ", with the same --start and --stop"
	}
	return withCode(code, fmt.Errorf("%w\nkept %s; to go on: perfdb run --resume %s%s",
		cause, view.Kept(rows), rows[0].RunID, again))
}

// withoutCancellation words an interruption plainly, and keeps what else went
// wrong beside it, such as a server that would not stop.
func withoutCancellation(err error) error {
	causes := []error{errors.New("interrupted")}
	var collect func(error)
	collect = func(err error) {
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			for _, part := range joined.Unwrap() {
				collect(part)
			}
		} else if !errors.Is(err, context.Canceled) {
			causes = append(causes, err)
		}
	}
	collect(err)
	return errors.Join(causes...)
}
