package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"perfdb/internal/measure/discover"
	"perfdb/internal/measure/endpoint"
	"perfdb/internal/plan/spec"
	"perfdb/internal/warehouse/store"
	"perfdb/runner"
	"perfdb/schema"
)

// A recorder measures one run and stages its rows.
type recorder struct {
	Run
	warehouse *store.Warehouse
	observer  Observer
	job       spec.Job
	clients   []*endpoint.Client
	staged    *store.Staged

	labels   schema.Run
	setup    *schema.Setup   // nil until a server has answered
	finished []schema.Result // staged, or to be taken over
	unserved []schema.Result // the points of failed launches, which wait for the setup
	tookOver bool            // every row of Earlier is staged
	complete bool
	fatal    error // ends a sweep, as a failed launch does not

	launchFailure error

	// Of the launch under way:
	firstRepeat  int
	launchID     string
	doubt        string // a warning for each of its rows
	failedPoints int
}

func (e Experiment) newRecorder(run Run) (*recorder, error) {
	r := &recorder{Run: run, warehouse: e.Warehouse, observer: e.Observer, labels: run.Labels}
	r.finished = append(r.finished, run.Earlier...)
	var err error
	if r.job, err = run.Spec.Job(max(1, run.Stated.GPUs)); err != nil {
		return nil, err
	}
	if run.Start != "" { // a bad line should not cost a launch
		if err := r.job.CheckDatasets(); err != nil {
			return nil, err
		}
	}
	var urls []string
	for _, url := range r.job.URLs {
		client, err := endpoint.New(url, endpoint.Options{APIKey: r.job.APIKey, Headers: r.job.Headers, MetricsURL: r.job.MetricsURL, ExtraBody: r.job.ExtraBody})
		if err != nil {
			return nil, err
		}
		r.clients, urls = append(r.clients, client), append(urls, client.String())
	}
	// The run's own key may stand where no name marks it, as in `serve.sh $KEY`.
	scrub := r.clients[0].ScrubName
	r.labels.Spec, r.Stated.LaunchCmd, r.Stated.StartCmd = scrub(r.labels.Spec), scrub(r.Stated.LaunchCmd), scrub(run.Start)
	r.labels.RunID, r.labels.Source, r.labels.URL = schema.NewRunID(), schema.SourcePerfdb, strings.Join(urls, ",")
	r.labels.StartedAt = e.Now().UTC().Truncate(time.Microsecond)
	r.labels.Host, _ = os.Hostname() // unknown is NULL
	r.staged, err = e.Warehouse.Begin(r.labels.RunID)
	return r, err
}

// plan is what the server that is up is to be sent.
func (r *recorder) plan() runner.Plan {
	plan := r.job.Plan
	if r.Start != "" {
		plan.Repeat = 1
	}
	return plan
}

func (r *recorder) measure(ctx context.Context) error {
	prepared, err := runner.Prepare(ctx, r.plan())
	if err != nil {
		return err
	}
	found := discover.Find(ctx, r.clients, prepared.Model(), r.Stated)
	if err := ctx.Err(); err != nil { // the setup may be half found
		return err
	}
	if r.Spec.PerGPU() {
		if prepared, err = r.scaleToGPUs(ctx, found.Setup.GPUCount); err != nil {
			return err
		}
	}
	if r.fatal = r.adopt(found); r.fatal != nil {
		return r.fatal
	}
	for _, note := range prepared.Notes() {
		r.observer.Warn(note)
	}
	defer r.staged.DropRequests()
	return prepared.Run(ctx, &sink{recorder: r, cancelled: ctx.Done()},
		runner.Options{Progress: r.observer.Progress, Finished: r.finishedSoFar()})
}

func (r *recorder) scaleToGPUs(ctx context.Context, gpus *int) (*runner.Runner, error) {
	if gpus == nil {
		r.fatal = errors.New("the concurrency is per GPU, and the server does not say how many it uses; give --gpus, or --concurrency")
		return nil, r.fatal
	}
	job, err := r.Spec.Job(*gpus)
	if err != nil {
		return nil, err
	}
	r.job = job
	return runner.Prepare(ctx, r.plan())
}

// adopt makes the first launch's setup the run's, since a run has one.
func (r *recorder) adopt(found discover.Found) error {
	r.launchID, r.doubt = cmp.Or(r.launchID, found.Launch(r.labels.URL, r.labels.Name)), ""
	if r.setup != nil {
		if changes := differences(*r.setup, found.Setup); changes != "" {
			r.doubt = "this launch differs from the run's first, whose setup is recorded: " + changes
		}
		return nil
	}
	if len(r.Earlier) > 0 && r.earlierWasServed() {
		if changes := differences(r.Earlier[0].Setup, found.Setup); changes != "" {
			return fmt.Errorf("cannot resume %s on another setup: %s; start the same server, or begin a new run", r.Earlier[0].RunID, changes)
		}
	}
	for _, warning := range found.Warnings {
		r.observer.Warn(warning)
	}
	r.setup = &found.Setup
	return r.takeOver()
}

func (r *recorder) stage(row schema.Result, samples []schema.Sample) error {
	row.Run, row.Setup = r.labels, *r.setup
	return r.staged.AddPoint(row, samples)
}

func (r *recorder) publish() ([]schema.Result, error) {
	err := r.stageUnserved()
	status := schema.RunInterrupted
	if r.complete && err == nil {
		status = schema.RunComplete
	}
	rows, publishErr := r.staged.Publish(status)
	if err = errors.Join(err, publishErr); err == nil && len(rows) > 0 && r.tookOver {
		err = r.warehouse.Remove([]string{r.Earlier[0].RunID})
	}
	return rows, err
}

// A sink stages what one call of the runner measures.
type sink struct {
	*recorder
	cancelled <-chan struct{}
}

func (s *sink) Request(row schema.Request) error {
	row.Repeat += s.firstRepeat
	s.fatal = s.staged.AddRequest(row)
	return s.fatal
}

func (s *sink) Point(row schema.Result, samples []schema.Sample) error {
	row.Repeat += s.firstRepeat
	for i := range samples {
		samples[i].Repeat = row.Repeat
	}
	row.LaunchID = s.launchID
	if s.doubt != "" {
		row.Warnings = append(row.Warnings, s.doubt)
	}
	if s.fatal = s.stage(row, samples); s.fatal != nil {
		return s.fatal
	}
	s.finished = append(s.finished, row)
	if row.Status == schema.StatusFailed {
		s.failedPoints++
	}
	s.observer.Point(row)
	if s.job.Pause > 0 && row.Status != schema.StatusOverCapacity && !s.hasFinished() {
		select {
		case <-time.After(s.job.Pause):
		case <-s.cancelled:
		}
	}
	return nil
}
