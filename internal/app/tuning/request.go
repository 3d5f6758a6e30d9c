package tuning

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"perfdb/internal/app"
	"perfdb/internal/app/study"
	"perfdb/internal/judge/tuner"
	"perfdb/internal/plan/spec"
	"perfdb/internal/setup/launch"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// Within these limits, choosing a launch takes seconds at most.
const (
	mostFlags  = 20
	mostValues = 100
)

// New contacts no server and writes nothing.
func New(request study.Request) (*Tuning, error) {
	request.Budget = DefaultBudget
	if request.Earlier != nil && request.Options[MaxShiftOption] == "" {
		request.Options = request.Earlier.Options
	}
	maxShift, err := maxShiftOf(request.Options)
	if err != nil {
		return nil, app.UsageErrorf("--max-shift: %w", err)
	}
	s, err := study.New(request)
	if err != nil {
		return nil, err
	}
	space := spaceOf(s.Variables(), request.Start)
	if err := checkSpace(space); err != nil {
		return nil, err
	}
	notes, err := addDefaults(s, space)
	if err != nil {
		return nil, err
	}
	whyProbed, err := addProbe(s, space, request)
	if err != nil {
		return nil, err
	}
	first, err := s.Plan(variantOf(space, space.Reference()))
	if err != nil {
		return nil, err
	}
	first.Notes = slices.Concat(first.Notes, notes)
	t := &Tuning{Study: s, Problem: problemOf(space, first.Trials[0].Job), First: first, WhyProbed: whyProbed}
	t.Problem.MaxShift = maxShift
	t.Problem.Start = request.Start
	t.Problem.Process = s.Process()
	if err := t.check(); err != nil {
		return nil, err
	}
	return t, nil
}

// ProblemOf returns what a stored launch of a tuning was to solve.
func ProblemOf(row schema.Result) (tuner.Problem, bool) {
	recorded := spec.RecordedOf(row)
	if recorded.Study == nil || recorded.Study.Command != "tune" {
		return tuner.Problem{}, false
	}
	stored, err := spec.Stored(row)
	if err != nil {
		return tuner.Problem{}, false
	}
	variables, err := stored.Variables()
	if err != nil {
		return tuner.Problem{}, false
	}
	space := spaceOf(variables, recorded.Start)
	job, err := stored.AsRun().Without("header").Job() // a header's value may be redacted
	if err != nil || job.Metric == nil || checkSpace(space) != nil || job.Budget > tuner.MostLaunches {
		return tuner.Problem{}, false
	}
	problem := problemOf(space, job)
	problem.Process = recorded.Study.Process
	problem.MaxShift, err = maxShiftOf(recorded.Study.Options)
	return problem, err == nil
}

func problemOf(space tuner.Space, job spec.Job) tuner.Problem {
	return tuner.Problem{Space: space, Metric: *job.Metric, Budget: job.Budget, Seed: job.Seed}
}

func spaceOf(variables []spec.Variable, start string) tuner.Space {
	var space tuner.Space
	for _, variable := range variables {
		space.Flags = append(space.Flags, tuner.Flag(variable))
	}
	known := map[string]bool{} // the tuner asks again at each step
	space.Refuses = func(setup tuner.Setup) bool {
		command := variantOf(space, setup).Fill(start)
		if _, asked := known[command]; !asked {
			known[command] = vllmRefuses(command)
		}
		return known[command]
	}
	return space
}

// vllmRefuses knows the one rule that follows from the flags alone. The tuner learns the others from crashes.
func vllmRefuses(start string) bool {
	command, _ := launch.Parse(start) // what it cannot read has no flags
	seqs, seqsErr := strconv.Atoi(command.Flags["max-num-seqs"])
	tokens, tokensErr := strconv.Atoi(command.Flags["max-num-batched-tokens"])
	return command.Engine == launch.VLLM && seqsErr == nil && tokensErr == nil && tokens < seqs
}

func checkSpace(space tuner.Space) error {
	switch {
	case space.Size() < 2:
		return app.UsageErrorf("there is nothing to choose from; list a flag's values, the present one first, " +
			"as --start 'vllm serve MODEL --max-num-seqs {n}' --sweep n=256,64,128,512")
	case len(space.Flags) > mostFlags:
		return app.UsageErrorf("--sweep: over the limit of %d variables", mostFlags)
	}
	for _, flag := range space.Flags {
		if len(flag.Values) > mostValues {
			return app.UsageErrorf("--sweep: %s is over the limit of %d values", flag.Name, mostValues)
		}
		for _, value := range flag.Values {
			if pair := flag.Name + "=" + value; secret.Redact(pair) != pair {
				return app.UsageErrorf("--sweep: %s looks like a secret, so its values could not be stored; "+
					"give the variable another name, and keep secrets out of its values", flag.Name)
			}
		}
	}
	return nil
}

// addDefaults puts into the spec what a resumed tuning and a report must find there.
// Its notes say what the user may not expect of that.
func addDefaults(s *study.Study, space tuner.Space) (notes []string, err error) {
	plan, err := s.Plan(variantOf(space, space.Reference()))
	if err != nil {
		return nil, err
	}
	job := plan.Trials[0].Job
	switch {
	case len(job.SLO) > 0:
		s.WithDefault("find-max", "true")
		s.WithDefault("metric", schema.MetricSLOOutput)
	case job.Metric == nil:
		var metric schema.Metric
		metric, notes = study.DefaultMetric(job)
		s.WithDefault("metric", metric.Name)
	}
	s.WithDefault("budget", strconv.Itoa(DefaultBudget))
	return notes, nil
}

func (t *Tuning) check() error {
	p, job := t.Problem, t.First.Trials[0].Job
	switch {
	case p.Budget < p.LeastBudget():
		return app.UsageErrorf("--budget %d leaves no room for fresh launches of the winner and the reference; "+
			"give at least %d, and 12 or more for a measured interval", p.Budget, p.LeastBudget())
	case p.Budget > tuner.MostLaunches:
		return app.UsageErrorf("--budget: over the limit of %d launches", tuner.MostLaunches)
	case p.Metric.WithinSLO() && len(job.SLO) == 0:
		return app.UsageErrorf("%s needs limits to hold; add --slo, as --slo 'ttft_p99_ms<=500'", p.Metric.Name)
	case p.MaxShift.IsSet() && !job.Fidelity:
		return app.UsageErrorf("--max-shift needs the probe; give --fidelity, and not --fidelity=false")
	case job.FindMax && !p.Metric.WithinSLO():
		return app.UsageErrorf("with --slo each setup ends at its own highest load, where %s cannot be compared; "+
			"leave out --metric to tune the throughput within the SLO, or add --find-max=false "+
			"to tune %[1]s at the loads given, among the setups that hold the SLO", p.Metric.Name)
	}
	_, err := t.read(t.Study.Launches())
	return cmp.Or(err, t.checkValues())
}

// checkValues plans each value once, so that a bad one costs no launches.
func (t *Tuning) checkValues() error {
	sameLoad := func(a, b schema.Workload) bool { return a.WorkloadID == b.WorkloadID }
	load := study.Workloads(t.First.Trials[0].Job)
	for f, flag := range t.Problem.Flags {
		setup := t.Problem.Reference()
		for setup[f] = range flag.Values {
			plan, err := t.Study.Plan(variantOf(t.Problem.Space, setup))
			if err != nil {
				return fmt.Errorf("with %s=%s: %w", flag.Name, flag.Values[setup[f]], err)
			}
			job := plan.Trials[0].Job
			if !job.FindMax && !slices.EqualFunc(load, study.Workloads(job), sameLoad) {
				return app.UsageErrorf("{%s} changes the load, so the setups could not be compared; "+
					"with --slo, tune finds the best load for each", flag.Name)
			}
		}
	}
	return nil
}
