package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"perfdb/internal/measure/discover"
	"perfdb/internal/measure/endpoint"
	"perfdb/internal/measure/serverproc"
	"perfdb/internal/plan/spec"
	"perfdb/internal/slo"
	"perfdb/runner"
	"perfdb/schema"
)

// A measurement is one call of the runner on a server that is up, and its sink.
type measurement struct {
	job       *spec.Job // the run's, which keeps the number of GPUs once it is found
	clients   []*endpoint.Client
	exporters []*endpoint.Client
	record    *record
	observer  Observer
	repeats   []int
	launchID  string             // where it is empty, the server is asked
	started   *serverproc.Server // nil for a server that was running already

	checkServer  func() (doubts []string, err error) // whether it is still the one that was found
	cancelled    <-chan struct{}
	warnings     []string       // for each of its rows
	answers      schema.Answers // likewise
	failedPoints int
	fatal        error // set where take's error is not the server's fault
}

func (m *measurement) take(ctx context.Context) error {
	prepared, err := runner.Prepare(ctx, m.job.Plan)
	if err != nil {
		return err
	}
	found := discover.Find(ctx, m.clients, prepared.Model(), m.job.Setup.Stated)
	if err := ctx.Err(); err != nil { // the setup may be half found
		return err
	}
	if len(m.job.PerGPU) > 0 {
		prepared, err = m.prepareForGPUs(ctx, found.Setup.GPUCount)
		if err != nil {
			return err
		}
	}
	m.fatal = m.adopt(found)
	if m.fatal != nil {
		return m.fatal
	}
	for _, note := range prepared.Notes() {
		m.observer.Warn(note)
	}
	m.checkServer = func() ([]string, error) {
		doubts, err := found.CheckSame(ctx)
		if err != nil {
			return nil, fmt.Errorf("%w, so only the points that ended before that are kept", err)
		}
		return doubts, nil
	}
	if m.job.Fidelity && !m.isFinished() {
		if err := m.probe(ctx, prepared); err != nil {
			return err
		}
	}
	m.cancelled = ctx.Done()
	defer m.record.staged.DropRequests()
	// Finished has the rows of other launches too, by which a search numbers its points alike.
	return prepared.Run(ctx, m, runner.Options{
		Progress: m.observer.Progress, Repeats: m.repeats, Finished: slices.Clone(m.record.finished),
		KeepInterrupted: true, StartFrom: m.job.StartFrom, Samplers: m.gpuSamplers(ctx, found),
	})
}

func (m *measurement) prepareForGPUs(ctx context.Context, gpus *int) (*runner.Runner, error) {
	if gpus == nil {
		m.fatal = errors.New("the concurrency is per GPU, and the server does not say how many it uses; " +
			"give --gpus, or --concurrency")
		return nil, m.fatal
	}
	*m.job = m.job.ForGPUs(*gpus)
	return runner.Prepare(ctx, m.job.Plan)
}

// adopt makes the first launch's setup the run's, since a run has one.
func (m *measurement) adopt(found discover.Found) error {
	m.warnings = slices.Clone(found.Doubts)
	if m.launchID == "" {
		if found.LaunchID == "" {
			found.Warnings = append(found.Warnings, "the server does not say when it started, so a restart with the "+
				"same settings goes unseen and counts as the same launch; give a new --launch-id after each")
		}
		m.launchID = found.Launch(m.record.labels.URL, m.record.labels.Name)
	}
	if first := m.record.setup; first != nil {
		if first.SetupID != found.Setup.SetupID {
			m.warnings = append(m.warnings, "this launch differs from the run's first, whose setup is recorded: "+
				describeChange(*first, found.Setup))
		}
		return nil
	}
	if err := m.record.refuseOtherReplicas(found); err != nil {
		return err
	}
	if err := m.record.adopt(found.Setup); err != nil {
		return err
	}
	for _, warning := range found.Warnings {
		m.observer.Warn(warning)
	}
	return nil
}

func (m *measurement) Request(row schema.Request) error {
	m.fatal = m.record.staged.AddRequest(row)
	return m.fatal
}

func (m *measurement) Point(row schema.Result, samples []schema.Sample) error {
	if row.Status != schema.StatusOverCapacity && !isInterrupted(row) {
		doubts, err := m.checkServer()
		if err != nil { // then it is unknown which of the two served the point
			return err
		}
		row.Warnings = append(row.Warnings, doubts...)
	}
	row.LaunchID = m.launchID
	row.Answers = m.answers
	row.Warnings = append(row.Warnings, m.warnings...)
	if m.started != nil && (row.Status == schema.StatusFailed || m.started.Crash() != nil) {
		if first := m.started.Log().FirstError; first != "" {
			row.Warnings = append(row.Warnings, "the server's first error: "+first)
		}
	}
	row, m.fatal = m.record.addPoint(row, samples)
	if m.fatal != nil {
		return m.fatal
	}
	if row.Status == schema.StatusFailed {
		m.failedPoints++
	}
	m.observer.Point(row)
	m.warnOfExporters(row)
	if m.job.Pause > 0 && row.Status != schema.StatusOverCapacity && !m.isFinished() {
		select {
		case <-time.After(m.job.Pause):
			_, err := m.checkServer() // rather than measure a point only to drop it
			return err
		case <-m.cancelled:
		}
	}
	return nil
}

// isFinished reports whether there is nothing left to measure. A search has no
// count of points, so it is over only where a later one has begun or the earlier run ended.
func (m *measurement) isFinished() bool {
	if m.job.FindMax {
		last := slices.Max(m.repeats)
		earlier := m.record.earlier
		if slices.ContainsFunc(earlier, func(row schema.Result) bool { return row.Repeat == last && slo.IsUnmeasured(row) }) {
			return false
		}
		if len(m.record.finishedIn([]int{last})) == 0 {
			return false
		}
		return len(earlier) > 0 && earlier[0].RunStatus == schema.RunComplete ||
			slices.ContainsFunc(earlier, func(row schema.Result) bool { return row.Repeat > last })
	}
	return len(m.record.finishedIn(m.repeats)) >= len(m.job.Points)*len(m.repeats)
}
