// Package running is the use case of `perfdb run`. NewPlan turns a request into
// a trial for each setup, and refuses what is wrong before any load is sent.
// The plan is forecast or measured, and its outcome is pushed, compared and gated.
package running

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"perfdb/internal/app"
	"perfdb/internal/measure/lab"
	"perfdb/internal/plan/spec"
	"perfdb/internal/setup/launch"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// A Request is what the user asked to be measured.
type Request struct {
	Spec        string // a file, a preset, "-" for Stdin, or nothing
	Flags       spec.Flags
	Start, Stop string       // shell commands, which may hold a sweep's {name}
	Resume      *Interrupted // takes the place of Spec
	DryRun      bool         // nothing will be started, so the commands may be left out

	DefaultAPIKey string
	Stdin         io.Reader
	Version       string // perfdb's
}

// A Plan is a request, understood and checked.
type Plan struct {
	// Trials has one for each setup, in the sweep's order, with those that a resumed sweep has completed.
	Trials []lab.Trial
	// Notes say where perfdb will differ from the tool that the spec was written for.
	Notes []string
}

// NewPlan contacts no server and writes nothing.
func NewPlan(request Request) (Plan, error) {
	given, err := request.spec()
	if err != nil {
		return Plan{}, app.UsageErrorf("%w", err)
	}
	variants, err := request.variants(given)
	if err != nil {
		return Plan{}, app.UsageErrorf("%w", err)
	}
	if request.Resume != nil && request.Resume.hasCompleted(variants) {
		return Plan{}, fmt.Errorf("%s is complete, so there is nothing to resume", request.Resume.ref)
	}
	given.Recorded.Start = request.Start
	given.Recorded.Stop = request.Stop
	if variants[0].Label() != "" {
		given.Recorded.SweepID = cmp.Or(given.Recorded.SweepID, schema.NewRunID())
	}
	plan := Plan{Notes: given.Notes}
	for place, variant := range variants {
		given.Recorded.Place = place
		trial, err := request.trial(given, variant)
		if err != nil {
			return Plan{}, app.UsageErrorf("%w", err)
		}
		plan.Trials = append(plan.Trials, trial)
	}
	return plan, plan.readSetups(request.Stdin)
}

// spec returns the file's or the stored run's spec under the flags.
func (r Request) spec() (base spec.Spec, err error) {
	switch {
	case r.Resume != nil:
		base, err = r.Resume.specFor(r)
	case r.Spec != "":
		base, err = spec.Load(r.Spec, r.Stdin)
		base.Recorded = spec.Recorded{} // a stored spec that is run again makes a new sweep
	}
	if err != nil {
		return spec.Spec{}, err
	}
	return base.WithDefault("api-key", r.DefaultAPIKey).WithFlags(r.Flags)
}

func (r Request) variants(s spec.Spec) ([]spec.Variant, error) {
	variants, err := s.Variants()
	switch {
	case err != nil:
		return nil, err
	case r.Start == "" && r.Stop != "":
		return nil, errors.New("--stop ends what --start began; give both")
	case r.Start == "" && variants[0].Label() != "" && !r.DryRun:
		return nil, errors.New("a sweep needs --start, " +
			"as --start 'vllm serve MODEL --max-num-seqs {n}' --sweep n=128,256")
	}
	for _, name := range slices.Sorted(maps.Keys(variants[0].Values)) {
		if r.Start != "" && !strings.Contains(r.Start, "{"+name+"}") {
			return nil, fmt.Errorf("--start has no {%s}, so the sweep would measure one setup under several names",
				name)
		}
	}
	return variants, nil
}

func (r Request) trial(given spec.Spec, variant spec.Variant) (lab.Trial, error) {
	trial := lab.Trial{Start: variant.Fill(r.Start), Stop: variant.Fill(r.Stop)}
	job, err := withPortOf(trial.Start, given.For(variant)).Job()
	if err != nil {
		return lab.Trial{}, err
	}
	if trial.Start != "" && job.Setup.LaunchID != "" {
		return lab.Trial{}, errors.New("--launch-id labels a server that is running already; " +
			"with --start each launch gets its own id, so leave it out")
	}
	trial.Job = job

	label := variant.Label()
	given.Recorded.Variant = label
	trial.Labels = schema.Run{Name: job.Setup.Name, Tags: job.Setup.Tags, Spec: given.JSON(), SourceVersion: r.Version}
	if label != "" {
		trial.Labels.Name = cmp.Or(job.Setup.Name, "sweep") + "/" + secret.Redact(label)
	}
	if r.Resume != nil {
		trial.Earlier = r.Resume.runs[label]
	}
	if len(trial.Earlier) > 0 && r.Flags["name"] == nil && r.Flags["tag"] == nil { // they may have been corrected since
		trial.Labels.Name = trial.Earlier[0].Name
		trial.Labels.Tags = trial.Earlier[0].Tags
	}
	return trial, nil
}

// withPortOf aims a spec that names no URL at the port in the start command.
func withPortOf(start string, s spec.Spec) spec.Spec {
	command, _ := launch.Parse(start) // what it cannot read has no port
	port := command.Flags["port"]
	if port == "" || strings.Trim(port, "0123456789") != "" || command.Image != "" {
		return s
	}
	return s.WithDefault("url", "http://localhost:"+port)
}

// readSetups reads each --setup-from once, since it may be standard input.
func (p Plan) readSetups(stdin io.Reader) error {
	read := map[string][]byte{}
	for i := range p.Trials {
		if isDone(p.Trials[i].Earlier) {
			continue
		}
		stated := &p.Trials[i].Job.Setup
		if _, done := read[stated.From]; !done {
			text, err := spec.ReadSetupFrom(stated.From, stdin)
			if err != nil {
				return err
			}
			read[stated.From] = text
		}
		stated.SetupFrom = read[stated.From]
		stated.Requested = p.Trials[i].Job.Model
		if err := stated.Validate(); err != nil {
			return app.UsageErrorf("%w", err)
		}
	}
	return nil
}

// pending returns the trials that are still to be measured.
func (p Plan) pending() []lab.Trial {
	return slices.DeleteFunc(slices.Clone(p.Trials), func(trial lab.Trial) bool { return isDone(trial.Earlier) })
}

// Push says whether the runs are to be uploaded, and where to.
func (p Plan) Push() spec.Push {
	return p.Trials[0].Job.Push
}
