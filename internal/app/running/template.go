package running

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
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
	Start, Stop string          // shell commands, which may hold a sweep's {name}
	Resume      *Interrupted    // takes the place of Spec
	Like        []schema.Result // a stored run, whose load takes the place of Spec
	Without     []string        // keys that the spec may have, and that are ignored
	DryRun      bool            // nothing will be started, so the commands may be left out

	DefaultAPIKey string
	Stdin         io.Reader
	Version       string // perfdb's
}

// A Template is a request, understood, that gives a trial for any values of its variables.
type Template struct {
	request   Request
	spec      spec.Spec
	variables []spec.Variable
	setups    map[string][]byte // each --setup-from is read once, since it may be standard input
}

// NewTemplate contacts no server and writes nothing.
func NewTemplate(request Request) (*Template, error) {
	given, err := request.spec()
	if err != nil {
		return nil, app.UsageErrorf("%w", err)
	}
	variables, err := given.Variables()
	if err != nil {
		return nil, app.UsageErrorf("%w", err)
	}
	if err := request.checkCommands(variables); err != nil {
		return nil, app.UsageErrorf("%w", err)
	}
	if err := request.Resume.refuseNewFiles(given); err != nil {
		return nil, err
	}
	return &Template{request: request, spec: given, variables: variables, setups: map[string][]byte{}}, nil
}

// spec returns the file's or the stored run's spec under the flags.
func (r Request) spec() (base spec.Spec, err error) {
	switch {
	case r.Resume != nil:
		base, err = r.Resume.specFor(r)
	case r.Like != nil:
		base, err = spec.LoadOf(r.Like)
	case r.Spec != "":
		base, err = spec.Load(r.Spec, r.Stdin)
		base.Recorded = spec.Recorded{} // a stored spec that is run again makes a new sweep
	}
	if err != nil {
		return spec.Spec{}, err
	}
	for _, key := range r.Without {
		base = base.Without(key)
	}
	return base.WithDefault("api-key", r.DefaultAPIKey).WithFlags(r.Flags)
}

func (r Request) checkCommands(variables []spec.Variable) error {
	if r.Start == "" && r.Stop != "" {
		return errors.New("--stop ends what --start began; give both")
	}
	for _, variable := range variables {
		if r.Start != "" && !strings.Contains(r.Start, "{"+variable.Name+"}") {
			return fmt.Errorf("--start has no {%s}, so the sweep would measure one setup under several names",
				variable.Name)
		}
	}
	return nil
}

// Variables returns the lists of the sweep.
func (t *Template) Variables() []spec.Variable { return t.variables }

// Notes say where perfdb will differ from the tool that the spec was written for.
func (t *Template) Notes() []string { return t.spec.Notes }

// WithDefault gives a key a value, unless the spec or a flag has.
func (t *Template) WithDefault(key, text string) { t.spec = t.spec.WithDefault(key, text) }

// Trial fills in a variant's values. Earlier is the run that it takes over, if any.
func (t *Template) Trial(variant spec.Variant, recorded spec.Recorded, earlier []schema.Result) (lab.Trial, error) {
	trial := lab.Trial{Start: variant.Fill(t.request.Start), Stop: variant.Fill(t.request.Stop), Earlier: earlier}
	job, err := withPortOf(trial.Start, t.spec.For(variant)).Job()
	if err != nil {
		return lab.Trial{}, app.UsageErrorf("%w", err)
	}
	if trial.Start != "" && job.Setup.LaunchID != "" {
		return lab.Trial{}, app.UsageErrorf("--launch-id labels a server that is running already; " +
			"with --start each launch gets its own id, so leave it out")
	}
	if len(earlier) > 0 {
		if err := job.CheckSameFiles(earlier); err != nil {
			return lab.Trial{}, err
		}
	}
	if !isDone(earlier) {
		if err := t.readSetup(&job); err != nil {
			return lab.Trial{}, err
		}
	}
	trial.Job = job
	recorded.TookOver = lineageOf(earlier)
	trial.Labels = t.labels(variant, recorded, job.Setup)
	if len(earlier) > 0 {
		t.inherit(&trial.Labels, earlier[0].Run)
	}
	return trial, nil
}

// inherit keeps an earlier run's name and tags, which may have been corrected since, under those given now.
func (t *Template) inherit(labels *schema.Run, earlier schema.Run) {
	if t.request.Flags["name"] == nil {
		labels.Name = earlier.Name
	}
	tags := map[string]string{}
	maps.Copy(tags, earlier.Tags)
	if t.request.Flags["tag"] != nil {
		maps.Copy(tags, labels.Tags)
	}
	labels.Tags = tags
}

func (t *Template) labels(variant spec.Variant, recorded spec.Recorded, stated spec.Setup) schema.Run {
	recorded.Start = t.request.Start
	recorded.Stop = t.request.Stop
	recorded.Variant = variant.Label()
	stored := t.spec
	stored.Recorded = recorded
	labels := schema.Run{Name: stated.Name, Tags: stated.Tags, Spec: stored.JSON(), SourceVersion: t.request.Version}
	if recorded.Variant == "" {
		return labels
	}
	folder := "sweep"
	if recorded.Study != nil {
		folder = recorded.Study.Command
	}
	labels.Name = cmp.Or(stated.Name, folder) + "/" + secret.Redact(variant.Title())
	return labels
}

func (t *Template) readSetup(job *spec.Job) error {
	stated := &job.Setup
	if _, done := t.setups[stated.From]; !done {
		text, err := spec.ReadSetupFrom(stated.From, t.request.Stdin)
		if err != nil {
			return err
		}
		t.setups[stated.From] = text
	}
	stated.SetupFrom = t.setups[stated.From]
	stated.Requested = job.Model
	if err := stated.Validate(); err != nil {
		return app.UsageErrorf("%w", err)
	}
	return nil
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
