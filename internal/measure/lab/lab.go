// Package lab measures setups into the warehouse. Open begins a run; each
// Launch starts its server, discovers the setup, measures, stages the rows and
// stops the server; Publish stores the run. Whatever chooses among setups, as
// Sweep does, is a loop over Launch. It prints nothing.
package lab

import (
	"fmt"
	"os"
	"strings"
	"time"

	"perfdb/internal/measure/endpoint"
	"perfdb/internal/plan/spec"
	"perfdb/internal/text/secret"
	"perfdb/internal/warehouse/store"
	"perfdb/runner"
	"perfdb/schema"
)

// A Lab opens runs in one warehouse.
type Lab struct {
	Warehouse *store.Warehouse
	Observer  Observer
	Now       func() time.Time
	Budget    *Budget // if set, it counts the servers that are started
}

// An Observer is told what happens, by one goroutine at a time.
type Observer interface {
	Note(text string)
	Warn(text string)
	Starting(start Start)
	Started() // the server answers
	Progress(state runner.Progress)
	Point(row schema.Result)
}

// A Trial is one setup to measure.
type Trial struct {
	Labels schema.Run // its name, tags, spec and perfdb's version; the rest is filled in
	Job    spec.Job

	// Start and Stop are shell commands from the command line. Without Start
	// the server is running already.
	Start, Stop string

	// Earlier holds the rows of a run that was interrupted or had a launch fail.
	// This one takes over the points that it measured.
	Earlier []schema.Result
}

// A Run is a trial that is being measured. It is not safe for concurrent use.
type Run struct {
	trial     Trial
	clients   []*endpoint.Client
	exporters []*endpoint.Client
	observer  Observer
	record    *record
	now       func() time.Time
	budget    *Budget

	nextRepeat int
	cutShort   bool // the last launch ended in an error
}

// Open begins a run, and finds what would fail every launch of it. The caller
// must call Publish.
func (l Lab) Open(trial Trial) (*Run, error) {
	if trial.Start != "" { // a bad line should not cost a launch
		if err := trial.Job.CheckDatasets(); err != nil {
			return nil, err
		}
	}
	clients, err := clientsOf(trial.Job.Plan)
	if err != nil {
		return nil, err
	}
	exporters, err := exportersOf(trial.Job.Telemetry)
	if err != nil {
		return nil, err
	}
	l.Warehouse.Secrets.Learn(secretsOf(exporters))
	stated := &trial.Job.Setup.Stated
	l.Warehouse.Secrets.Learn(secretsOf(clients, trial.Start, trial.Stop, stated.LaunchCmd))
	// Now, and not only as they are stored, so that no id follows from a key.
	stated.LaunchCmd = l.Warehouse.Secrets.Text(stated.LaunchCmd)
	stated.StartCmd = l.Warehouse.Secrets.Text(trial.Start)

	labels := trial.Labels
	labels.RunID = schema.NewRunID()
	labels.Source = schema.SourcePerfdb
	labels.URL = joinURLs(clients)
	labels.Host, _ = os.Hostname() // unknown is NULL

	record, err := beginRecord(l.Warehouse, labels, trial.Earlier)
	if err != nil {
		return nil, err
	}
	return &Run{
		trial: trial, clients: clients, exporters: exporters,
		observer: l.Observer, record: record, now: l.Now, budget: l.Budget,
	}, nil
}

func clientsOf(plan runner.Plan) ([]*endpoint.Client, error) {
	options := endpoint.Options{
		APIKey: plan.APIKey, Headers: plan.Headers, MetricsURL: plan.MetricsURL, ExtraBody: plan.ExtraBody,
	}
	var clients []*endpoint.Client
	for _, url := range plan.URLs {
		client, err := endpoint.New(url, options)
		if err != nil {
			return nil, err
		}
		clients = append(clients, client)
	}
	return clients, nil
}

// secretsOf gathers what a trial was given. Any of it may turn up where no name marks it, as in `serve.sh $KEY`.
func secretsOf(clients []*endpoint.Client, commands ...string) secret.Values {
	var known secret.Values
	for _, client := range clients {
		known.AddAll(client.Secrets())
	}
	for _, command := range commands {
		known.AddCommand(command, os.Getenv)
	}
	return known
}

func joinURLs(clients []*endpoint.Client) string {
	var urls []string
	for _, client := range clients {
		urls = append(urls, client.String())
	}
	return strings.Join(urls, ",")
}

// Pending reports whether the job has repeats left. Launch may also go beyond them.
func (r *Run) Pending() bool {
	return r.nextRepeat < r.trial.Job.Repeat
}

// Publish stores the finished points, and returns them as stored. The run is
// interrupted if it is pending, or if its last launch ended in an error. With no
// finished point there is no run.
func (r *Run) Publish() ([]schema.Result, error) {
	complete := !r.Pending() && !r.cutShort
	missed := r.record.missedLabels()
	rows, err := r.record.publish(r.trial.Job.Setup.Stated, complete)
	if len(missed) > 0 && len(rows) > 0 {
		r.observer.Warn(fmt.Sprintf("run %s was tagged while it was resumed; to carry that over: perfdb tag %s %s",
			r.trial.Earlier[0].RunID, rows[0].RunID, strings.Join(missed, " ")))
	}
	for _, partial := range r.record.staged.Replaced() {
		r.observer.Warn(partial.Describe())
	}
	return rows, err
}
