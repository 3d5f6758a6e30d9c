package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"perfdb/internal/measure/endpoint"
)

// A Runner measures one plan on a server that has passed Prepare's checks. It
// holds no connection between calls, and is not safe for concurrent use.
type Runner struct {
	plan   Plan
	target *target
	files
	notes notes
}

// Prepare makes every check that can precede load: the plan, the open-file
// limit, dataset files, the endpoint, its key, the model and its context limit.
// It learns what the server accepts from a few requests for 4 tokens.
func Prepare(ctx context.Context, plan Plan) (*Runner, error) {
	return prepare(ctx, plan, nil)
}

func prepare(ctx context.Context, plan Plan, dial endpoint.DialFunc) (*Runner, error) {
	if err := plan.Validate(); err != nil {
		return nil, err
	}
	plan = plan.withDefaults()
	r := &Runner{plan: plan, target: newTarget(plan, dial)}
	defer r.target.closeIdle()

	steps := []func() error{
		func() error { return r.target.checkOpenFiles(plan.points()) },
		func() (err error) {
			r.files, err = readFiles(plan, &r.notes)
			return err
		},
		func() error { return r.target.findModel(ctx, plan, &r.notes) },
		func() error { return r.target.findMetrics(ctx, plan, &r.notes) },
		r.fitPoints,
		func() error { return r.excerpts.fit(r.target) },
		func() error { return r.fitFiles(ctx) },
		func() error { return calibrate(ctx, plan, r.target, r.datasets, &r.notes) },
	}
	for _, step := range steps {
		if err := step(); err != nil || ctx.Err() != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
	}
	return r, nil
}

// points returns the plan's points with their defaults.
func (p Plan) points() []Point {
	points := make([]Point, len(p.Points))
	for i, point := range p.Points {
		points[i] = point.WithDefaults()
	}
	return points
}

func (r *Runner) fitPoints() error {
	for _, point := range r.plan.points() {
		if err := kindOf(point).fit(point, r.target, &r.notes); err != nil {
			return err
		}
	}
	return nil
}

// Model returns the served name that requests use.
func (r *Runner) Model() string { return r.target.model }

// Notes returns what Prepare worked around, a line each, for the user to read.
func (r *Runner) Notes() []string { return slices.Clone(r.notes) }

// notes holds each line once.
type notes []string

func (n *notes) add(format string, values ...any) {
	if text := fmt.Sprintf(format, values...); !slices.Contains(*n, text) {
		*n = append(*n, text)
	}
}
