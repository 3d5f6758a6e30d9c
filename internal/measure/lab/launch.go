package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"perfdb/internal/measure/serverproc"
	"perfdb/schema"
)

// A Launch is what one life of a server gave.
type Launch struct {
	Rows    []schema.Result // the finished points, with the run's labels and setup
	Failure *Failure        // nil unless a server that the lab started let the launch down
}

// Launch measures the next repeat on a server of its own, and has stopped that
// server when it returns. A server that was running already is measured for all
// of the job's repeats. What the earlier run has finished is returned and not
// measured again.
//
// An error is what another launch would not cure: a busy port, a full disk, a
// server that does not stop, a cancelled context.
func (r *Run) Launch(ctx context.Context) (Launch, error) {
	if r.record.labels.StartedAt.IsZero() { // a sweep opens all of its runs at once
		r.record.labels.StartedAt = r.now().UTC().Truncate(time.Microsecond)
	}
	m := r.nextMeasurement()
	var launch Launch
	var err error
	switch {
	case r.trial.Start == "":
		err = m.take(ctx)
	case !m.isFinished():
		launch.Failure, err = r.startAndMeasure(ctx, m)
	case r.budget != nil:
		r.budget.Used++ // by the run that this one takes over
	}
	launch.Rows = r.record.finishedIn(m.repeats)
	r.cutShort = err != nil
	if err == nil {
		r.nextRepeat += len(m.repeats)
	}
	return launch, err
}

func (r *Run) nextMeasurement() *measurement {
	m := &measurement{job: &r.trial.Job, clients: r.clients, exporters: r.exporters, record: r.record, observer: r.observer}
	if r.trial.Start != "" {
		m.repeats = []int{r.nextRepeat}
		m.launchID = schema.HashID(r.record.labels.RunID, r.nextRepeat)
		return m
	}
	for i := range r.trial.Job.Repeat {
		m.repeats = append(m.repeats, r.nextRepeat+i)
	}
	return m
}

func (r *Run) startAndMeasure(ctx context.Context, m *measurement) (failure *Failure, err error) {
	if err := errors.Join(ctx.Err(), serverproc.RefuseBusyPorts(ctx, r.clients)); err != nil {
		return nil, err
	}
	var start Start
	if r.budget != nil {
		start = r.budget.next()
		began := r.now()
		defer func() { r.budget.charge(r.now().Sub(began), failure == nil && err == nil) }()
	}
	server, err := serverproc.Start(r.trial.Start, r.trial.Stop, r.clients)
	if err != nil {
		return nil, err
	}
	defer func() {
		if ctx.Err() != nil {
			r.observer.Note("stopping the server")
		}
		err = errors.Join(err, server.Stop())
	}()

	start.Name = r.trial.Labels.Name
	start.LastLine = server.LastLine
	r.observer.Starting(start)
	kind := NeverHealthy
	cause := server.AwaitHealthy(ctx, r.trial.Job.ReadyTimeout)
	if cause == nil {
		r.observer.Started()
		kind = NotMeasured
		m.started = server
		cause = m.take(ctx)
	}
	switch {
	case m.fatal != nil, cause != nil && ctx.Err() != nil:
		return nil, errors.Join(m.fatal, ctx.Err())
	case cause != nil:
		failure = r.fail(kind, cause, server)
		r.record.unmeasured = slices.Concat(r.record.unmeasured, m.failedRows(failure))
		return failure, nil
	case server.Crash() != nil:
		return r.fail(Crashed, fmt.Errorf("the server ended while it was measured (%w)", server.Crash()), server), nil
	case m.failedPoints > 0:
		return r.fail(RequestsFailed, errors.New("every request of a point failed"), server), nil
	}
	return nil, nil
}
