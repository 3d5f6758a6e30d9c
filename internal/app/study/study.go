// Package study is what tune and bisect share: launches that are chosen one at
// a time, within a budget. Each launch is stored at once as a run of its own, so
// the warehouse is a study's only state, and Find is all that resuming takes.
package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/app"
	"perfdb/internal/app/running"
	"perfdb/internal/measure/lab"
	"perfdb/internal/plan/spec"
	"perfdb/schema"
)

// UnusedKeys are the keys of run that mean nothing to a study. A spec file may have them.
var UnusedKeys = []string{"repeat", "check", "launch-id"}

// A Request is run's, with what the command adds.
type Request struct {
	running.Request
	Command string            // tune or bisect
	Options map[string]string // the command's own flags, stored for Earlier.Options
	Budget  int               // launches in all, unless the spec or --budget says
	Earlier *Earlier          // if set, it takes the place of the spec
}

// A Step is a launch to make.
type Step struct {
	Variant spec.Variant
	Stage   string // a value of schema.Run.StudyStage
	// Expected is how many launches the study is likely to use in all. Zero means its budget.
	Expected int
	// Adjust, if set, changes the job in a way that the stored spec need not say.
	Adjust func(*spec.Job)
}

// A Launch is one life of a server, as it is stored.
type Launch struct {
	Label string // of its variant
	Stage string
	// Rows has a failed row for each point that a server which did not start, or died, left unmeasured.
	Rows []schema.Result
}

// A Launcher makes launches and remembers them. A simulation has its own.
type Launcher interface {
	// Launch has stopped the server and stored the run when it returns. A server
	// that fails is no error: it is a launch like another. After several, it may
	// launch a setup that has served in place of the step's, to rule out an outage.
	Launch(ctx context.Context, step Step) (Launch, error)
	// Launches returns those that are finished, oldest first, with a resumed study's.
	Launches() []Launch
}

// A Study is a request, understood, and its launches. It is not safe for concurrent use.
type Study struct {
	template *running.Template
	recorded spec.Recorded
	budget   lab.Budget
	lab      lab.Lab

	defaultBudget int

	ledger   ledger
	cutShort []schema.Result // of a launch that was interrupted
	stored   running.Outcome
}

// New contacts no server and writes nothing.
func New(request Request) (*Study, error) {
	s := &Study{defaultBudget: request.Budget}
	s.recorded.SweepID = schema.NewRunID()
	s.recorded.Study = &spec.Study{Command: request.Command, Options: request.Options, Process: schema.NewRunID()}
	if earlier := request.Earlier; earlier != nil {
		request.Resume = earlier.newest
		s.recorded.SweepID = earlier.id
		s.ledger.launches = slices.Clone(earlier.launches)
		s.cutShort = earlier.cutShort
		s.budget.Used = len(s.ledger.launches)
	}
	request.Without = slices.Concat(request.Without, UnusedKeys)
	var err error
	s.template, err = running.NewTemplate(request.Request)
	if err != nil {
		return nil, err
	}
	if request.Start == "" && !request.DryRun {
		return nil, app.UsageErrorf("%s starts its own servers, so it needs --start", request.Command)
	}
	return s, nil
}

// ID is the study_id of its runs.
func (s *Study) ID() string { return s.recorded.SweepID }

// Process is the id that the launches of this process are stored with.
func (s *Study) Process() string { return s.recorded.Study.Process }

// Variables returns the lists of --sweep.
func (s *Study) Variables() []spec.Variable { return s.template.Variables() }

// WithDefault gives a key of the spec a value, unless it has one. Each launch stores it.
func (s *Study) WithDefault(key, text string) { s.template.WithDefault(key, text) }

// Plan returns what one launch of a variant would do. Its job has the study's budget and metric.
func (s *Study) Plan(variant spec.Variant) (running.Plan, error) {
	trial, err := s.template.Trial(variant, s.recorded, nil)
	if err != nil {
		return running.Plan{}, err
	}
	trial.Job.Budget = cmp.Or(trial.Job.Budget, s.defaultBudget)
	return running.Plan{Trials: []lab.Trial{trial}, Notes: s.template.Notes()}, nil
}

// In returns the study's launcher in a lab.
func (s *Study) In(in lab.Lab) Launcher {
	s.lab = in
	s.lab.Budget = &s.budget
	return s
}

// Launches implements Launcher.
func (s *Study) Launches() []Launch { return s.ledger.launches }

// Stored returns the runs that this process has stored, to be pushed.
func (s *Study) Stored() running.Outcome { return s.stored }

// Launch implements Launcher.
func (s *Study) Launch(ctx context.Context, step Step) (Launch, error) {
	step = s.controlFor(step)
	trial, err := s.trial(step)
	if err != nil {
		return Launch{}, err
	}
	s.budget.Limit = cmp.Or(trial.Job.Budget, s.defaultBudget)
	if s.budget.Left() == 0 {
		return Launch{}, fmt.Errorf("the budget of %d launches is spent", s.budget.Limit)
	}
	run, err := s.lab.Open(trial)
	if err != nil {
		return Launch{}, err
	}
	s.budget.Expected = step.Expected
	launched, launchErr := run.Launch(ctx)
	rows, publishErr := run.Publish()
	if len(rows) > 0 {
		s.stored.Runs = append(s.stored.Runs, running.Run{Trial: trial, Rows: rows})
	}
	if err := errors.Join(launchErr, publishErr); err != nil {
		return Launch{}, err
	}
	if launched.Failure != nil {
		lines := strings.Split(launched.Failure.Error(), "\n")
		s.lab.Observer.Warn(lines[0])
		for _, logged := range lines[1:] {
			s.lab.Observer.Note("  " + logged)
		}
	}
	launch := Launch{Label: step.Variant.Label(), Stage: step.Stage, Rows: rows}
	return launch, s.ledger.add(launch)
}

// controlFor returns the step, unless it is time to see whether anything still starts.
func (s *Study) controlFor(step Step) Step {
	control, due := s.ledger.control()
	variant, isPlain := spec.VariantOf(control.Label)
	if !due || !isPlain { // a stored label is data, and goes into a command
		return step
	}
	s.lab.Observer.Note("several launches in a row have failed, so the next is of a setup that has served")
	name := control.Rows[0].Name
	step.Variant = variant.Titled(name[strings.Index(name, "/")+1:])
	step.Stage = schema.StageSearch
	return step
}

func (s *Study) trial(step Step) (lab.Trial, error) {
	recorded := s.recorded
	recorded.Place = len(s.ledger.launches)
	trial, err := s.template.Trial(step.Variant, recorded, s.takeOver(step))
	if err != nil {
		return lab.Trial{}, err
	}
	trial.Labels.StudyID = s.ID()
	trial.Labels.StudyStage = cmp.Or(step.Stage, schema.StageSearch)
	if step.Adjust != nil {
		step.Adjust(&trial.Job)
	}
	return trial, nil
}

// takeOver returns the interrupted launch, if the step is to make it again.
func (s *Study) takeOver(step Step) []schema.Result {
	rows := s.cutShort
	s.cutShort = nil
	if len(rows) == 0 || rows[0].StudyStage != step.Stage || spec.RecordedOf(rows[0]).Variant != step.Variant.Label() {
		return nil
	}
	return rows
}
