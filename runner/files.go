package runner

import (
	"fmt"
	"strings"

	"perfdb/internal/slo"
	"perfdb/schema"
)

// files are what a plan's points read.
type files struct {
	datasets map[datasetKey]*dataset
	excerpts excerpts
}

// readFiles takes a plan with its defaults.
func readFiles(plan Plan, n *notes) (files, error) {
	datasets, err := readDatasets(plan, n)
	if err != nil {
		return files{}, err
	}
	excerpts, err := readTraces(plan, n)
	return files{datasets, excerpts}, err
}

// workload is that of a point's rows.
func (f files) workload(plan Plan, point Point) schema.Workload {
	workload := point.Workload(plan)
	if hash := f.datasets[point.datasetKey()].fileHash; hash != "" {
		workload.Options[datasetHashOption] = hash
		workload.Identify()
	}
	if e := f.excerpts.of(point); e != nil {
		e.describe(point, &workload)
	}
	return workload
}

// CheckDatasets reads the plan's dataset files and traces as Prepare does, for a
// caller that has no server yet.
func (p Plan) CheckDatasets() error {
	_, err := readFiles(p.withDefaults(), &notes{})
	return err
}

// A Preview is what a plan's files tell before there is a server.
type Preview struct {
	Points []PointPreview // as in the plan
	Notes  []string       // for the user to read
}

// A PointPreview has the workload of a point's rows, unless a server's context limit changes it.
type PointPreview struct {
	Workload schema.Workload
	Trace    *TraceSummary // nil if it replays none
}

// Preview reads the plan's dataset files and traces.
func (p Plan) Preview() (Preview, error) {
	p = p.withDefaults()
	var n notes
	read, err := readFiles(p, &n)
	if err != nil {
		return Preview{}, err
	}
	var preview Preview
	for _, point := range p.points() {
		d := read.datasets[point.datasetKey()]
		if lost := d.lostSharing(d.rows.count()); lost != "" {
			n.add("%s", lost)
		}
		shown := PointPreview{Workload: read.workload(p, point)}
		if e := read.excerpts.of(point); e != nil {
			shown.Trace = e.summary()
		}
		preview.Points = append(preview.Points, shown)
	}
	preview.Notes = n
	return preview, nil
}

// CheckSameFiles refuses to add to the rows of an earlier try at the plan, if a
// trace or a dataset file no longer holds what they were measured with.
func (p Plan) CheckSameFiles(earlier []schema.Result) error {
	preview, err := p.Preview()
	if err != nil {
		return err
	}
	for _, option := range []string{slo.TraceHashOption, datasetHashOption} {
		hashes := map[string]bool{"": true}
		var paths notes
		for i, point := range p.Points {
			hashes[preview.Points[i].Workload.Options[option]] = true
			if option == slo.TraceHashOption && point.Trace != "" {
				paths.add("%s", point.Trace)
			} else if option == datasetHashOption && point.readsFile() {
				paths.add("%s", point.Dataset)
			}
		}
		for _, row := range earlier {
			if len(paths) > 0 && !hashes[row.Options[option]] {
				return fmt.Errorf("%s has changed since the run began, so its points would not be of one load; "+
					"restore it, or begin a new run", strings.Join(paths, " or "))
			}
		}
	}
	return nil
}
