package runner

import "context"

// CheckDatasets reads the plan's dataset files as Prepare does, for a caller
// that has no server yet.
func (p Plan) CheckDatasets() error {
	r := &Runner{plan: p.withDefaults(), sources: map[string]*source{}}
	return r.readDatasets(context.Background())
}
