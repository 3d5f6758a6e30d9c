// Package experiment drives runs: it starts a server if asked to, discovers its
// setup, measures, stages each point and publishes. A sweep is several runs
// whose launches take turns. It prints nothing.
package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"perfdb/internal/plan/spec"
	"perfdb/internal/setup"
	"perfdb/internal/warehouse/store"
	"perfdb/runner"
	"perfdb/schema"
)

// An Experiment is one run, or the runs of a sweep.
type Experiment struct {
	Runs      []Run
	Warehouse *store.Warehouse
	Observer  Observer
	Now       func() time.Time
}

// A Run is one setup to measure.
type Run struct {
	Labels schema.Run // its name, tags, spec and perfdb's version; the rest is filled in
	Spec   spec.Spec  // with the sweep's values
	Stated setup.Stated

	// Start and Stop are shell commands from the command line. Without Start
	// the server is running already. Either every run has one or none does.
	Start, Stop string

	// Earlier holds the rows of an interrupted run whose points this one takes over.
	Earlier []schema.Result
}

// An Observer is told what happens, by one goroutine at a time.
type Observer interface {
	Note(text string)
	Warn(text string)
	Progress(state runner.Progress)
	Point(row schema.Result)
}

// An Outcome is what an experiment left in the warehouse.
type Outcome struct {
	Runs [][]schema.Result // as stored; a run with no finished point is absent
	// LaunchFailures says why servers did not start or died, each with its log's tail.
	LaunchFailures error
}

// Conduct measures the runs. Whatever its error, the finished points are
// published and every server that it started is stopped.
func (e Experiment) Conduct(ctx context.Context) (Outcome, error) {
	var recorders []*recorder
	var outcome Outcome
	var err error
	for _, run := range e.Runs {
		var next *recorder
		if next, err = e.newRecorder(run); err != nil {
			break
		}
		recorders = append(recorders, next)
	}
	if err == nil {
		err = measureInTurns(ctx, recorders)
	}
	for _, recorder := range recorders {
		rows, publishErr := recorder.publish()
		if len(rows) > 0 {
			outcome.Runs = append(outcome.Runs, rows)
		}
		outcome.LaunchFailures = errors.Join(outcome.LaunchFailures, recorder.launchFailure)
		err = errors.Join(err, publishErr)
	}
	return outcome, err
}

// measureInTurns goes A B A B, so that drift cannot pose as a difference.
func measureInTurns(ctx context.Context, recorders []*recorder) error {
	if len(recorders) == 1 && recorders[0].Start == "" {
		only := recorders[0]
		err := only.measure(ctx)
		only.complete = err == nil
		return err
	}
	for repeat := 0; slices.ContainsFunc(recorders, func(r *recorder) bool { return !r.complete }); repeat++ {
		for _, recorder := range recorders {
			if recorder.complete {
				continue
			}
			if err := recorder.launch(ctx, repeat); err != nil {
				return err
			}
			recorder.complete = repeat+1 == recorder.job.Repeat
		}
	}
	return nil
}

// launch measures one repeat on a server of its own. A server that fails is
// recorded, and is no error.
func (r *recorder) launch(ctx context.Context, repeat int) (err error) {
	r.firstRepeat = repeat
	if r.hasFinished() {
		return nil
	}
	if err := errors.Join(ctx.Err(), refuseBusyPorts(ctx, r.clients)); err != nil {
		return err
	}
	r.observer.Note(r.describeLaunch())
	server, err := startServer(r.Start, r.Stop)
	if err != nil {
		return err
	}
	defer func() {
		if ctx.Err() != nil {
			r.observer.Note("stopping the server")
		}
		err = errors.Join(err, server.stop(r.clients))
	}()

	r.launchID, r.failedPoints = schema.HashID(r.labels.RunID, repeat), 0
	failure := server.awaitHealthy(ctx, r.clients, r.job.ReadyTimeout)
	if failure == nil {
		failure = r.measure(ctx)
	}
	switch {
	case ctx.Err() != nil && failure != nil, r.fatal != nil:
		return errors.Join(r.fatal, ctx.Err())
	case failure != nil:
		r.recordFailure(failure, server.logTail())
	case server.crash() != nil:
		r.reportLog(fmt.Errorf("the server ended while it was measured (%w)", server.crash()), server.logTail())
	case r.failedPoints > 0:
		r.reportLog(errors.New("every request of a point failed"), server.logTail())
	}
	return nil
}

func (r *recorder) describeLaunch() string {
	text := "starting the server"
	if r.labels.Name != "" {
		text += " of " + r.labels.Name
	}
	if r.job.Repeat > 1 {
		text += fmt.Sprintf(" (launch %d of %d)", r.firstRepeat+1, r.job.Repeat)
	}
	return text
}
