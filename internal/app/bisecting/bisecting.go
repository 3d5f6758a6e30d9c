// Package bisecting is the use case of `perfdb bisect`: a loop that launches
// the commit that package bisect asks for, and reads the metric off its rows.
package bisecting

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/app"
	"perfdb/internal/app/running"
	"perfdb/internal/app/study"
	"perfdb/internal/judge/bisect"
	"perfdb/internal/plan/spec"
	"perfdb/schema"
)

const (
	variable      = "commit"
	defaultBudget = 60
)

// A Request is a study's, with the commits to search.
type Request struct {
	study.Request
	Range Range
	Point *int // the one point of the plan to measure; nil is all
}

// A Bisection is a request, understood and checked.
type Bisection struct {
	History
	Study *study.Study
	First running.Plan // a launch of the good end

	point  *int
	budget int
	metric schema.Metric
}

// New reads the repository. It starts nothing and writes nothing.
func New(ctx context.Context, request Request) (*Bisection, error) {
	if request.Earlier != nil {
		if err := request.resume(); err != nil {
			return nil, err
		}
	}
	history, err := request.Range.List(ctx)
	if err != nil {
		return nil, err
	}
	b := &Bisection{History: history, point: request.Point}
	request.Options = b.options()
	request.Budget = defaultBudget
	request.Without = []string{"sweep"}
	b.Study, err = study.New(request.Request)
	if err != nil {
		return nil, err
	}
	if request.Start != "" && !strings.Contains(request.Start, "{"+variable+"}") {
		return nil, app.UsageErrorf("--start has no {commit}, so every launch would be the same; " +
			"write it as --start './serve-at {commit}'")
	}
	return b, b.plan()
}

func (b *Bisection) plan() (err error) {
	b.First, err = b.Study.Plan(variantOf(b.Commits[0]))
	if err != nil {
		return err
	}
	job := &b.First.Trials[0].Job
	b.budget = job.Budget
	switch {
	case b.budget < bisect.LeastBudget:
		return app.UsageErrorf("--budget %d is too small: just confirming that --bad is slower than --good takes %d launches or more",
			b.budget, bisect.LeastBudget)
	case b.point != nil && (*b.point < 0 || *b.point >= len(job.Points)):
		return app.UsageErrorf("--point %d does not exist; the points are 0 to %d", *b.point, len(job.Points)-1)
	case job.Metric != nil && job.Metric.WithinSLO() && len(job.SLO) == 0:
		return app.UsageErrorf("--metric %s needs --slo", job.Metric.Name)
	}
	b.adjust(job)
	if job.Metric != nil {
		b.metric = *job.Metric
		return nil
	}
	var notes []string
	b.metric, notes = study.DefaultMetric(*job)
	b.First.Notes = slices.Concat(b.First.Notes, notes)
	return nil
}

// options are what Request.resume reads.
func (b *Bisection) options() map[string]string {
	options := map[string]string{"repo": b.Range.Repo, "good": b.Range.Good, "bad": b.Range.Bad}
	if len(b.Range.Versions) > 0 {
		options = map[string]string{"versions": strings.Join(b.Range.Versions, ",")}
	}
	if b.point != nil {
		options["point"] = strconv.Itoa(*b.point)
	}
	return options
}

// resume takes the range from the stored study. Only its repository may have moved.
func (r *Request) resume() error {
	if r.Range.Good != "" || r.Range.Bad != "" || len(r.Range.Versions) > 0 || r.Point != nil {
		return app.UsageErrorf("--resume continues the stored range; leave out --good, --bad, --versions and --point")
	}
	stored := r.Earlier.Options
	r.Range = Range{Repo: cmp.Or(r.Range.Repo, stored["repo"]), Good: stored["good"], Bad: stored["bad"]}
	if versions := stored["versions"]; versions != "" {
		r.Range.Versions = strings.Split(versions, ",")
	}
	if point, err := strconv.Atoi(stored["point"]); err == nil {
		r.Point = &point
	}
	return nil
}

func variantOf(commit Commit) spec.Variant {
	return spec.Variant{}.With(variable, commit.ID).Titled(variable + "=" + commit.Short())
}

func (b *Bisection) adjust(job *spec.Job) {
	if b.Commits[0].isGit {
		job.Setup.EngineCommit = job.Setup.Tags[variable]
	}
	if b.point != nil {
		*job = job.OnlyPoint(*b.point)
	}
}

// Run launches until the search is over. After each launch it tells note what is known, if that has changed.
func (b *Bisection) Run(ctx context.Context, launcher study.Launcher, note func(string)) (Result, error) {
	earlier := len(launcher.Launches())
	said := ""
	for {
		read := b.read(launcher.Launches(), earlier)
		step, more := read.search.Next()
		if !more {
			return b.result(read), nil
		}
		if known := b.describe(read.search, step); known != said {
			said = known
			note(known)
		}
		_, err := launcher.Launch(ctx, study.Step{
			Variant: variantOf(b.Commits[step.Commit]), Stage: step.Stage, Expected: step.Expected, Adjust: b.adjust,
		})
		if err != nil {
			return Result{}, err
		}
	}
}

func (b *Bisection) describe(search bisect.Search, next bisect.Step) string {
	switch next.Stage {
	case schema.StageEnds:
		return fmt.Sprintf("testing whether %s is worse than %s", b.Commits[len(b.Commits)-1].Short(), b.Commits[0].Short())
	case schema.StageFinal:
		return "testing a suspect against its parent, on fresh launches"
	}
	likely := search.Finding()
	return "the drop is likely in " + b.span(likely.Parent, likely.Last)
}

// span is as "52be12c..8f3a9d1 (12 commits)".
func (h History) span(from, to int) string {
	return fmt.Sprintf("%s..%s (%s)", h.Commits[from].Short(), h.Commits[to].Short(), h.count(to-from))
}

func (h History) placeOf(launch study.Launch) int {
	return slices.IndexFunc(h.Commits, func(c Commit) bool { return variable+"="+c.ID == launch.Label })
}
