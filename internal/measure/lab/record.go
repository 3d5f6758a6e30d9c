package lab

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/measure/discover"
	"perfdb/internal/setup"
	"perfdb/internal/slo"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// A record is a run's rows on their way into the warehouse. Every row carries
// the run's setup, so none is staged until a server has shown it.
type record struct {
	warehouse *store.Warehouse
	staged    *store.Staged
	labels    schema.Run
	setup     *schema.Setup // nil until it is known

	earlier    []schema.Result // of the run that this one takes over
	finished   []schema.Result // those that it measured, and those measured since
	unmeasured []schema.Result // the points of failed launches, which wait for the setup
	probed     []string        // the launches whose probes are stored
}

func beginRecord(warehouse *store.Warehouse, labels schema.Run, earlier []schema.Result) (*record, error) {
	var takeover store.Takeover
	if len(earlier) > 0 {
		takeover = store.Takeover{RunID: earlier[0].RunID, Rows: len(earlier), Points: len(takenOver(earlier))}
	}
	staged, err := warehouse.Resume(labels.RunID, takeover)
	if err != nil {
		return nil, err
	}
	finished := slices.DeleteFunc(slices.Clone(earlier), slo.IsUnmeasured)
	return &record{warehouse: warehouse, staged: staged, labels: labels, earlier: earlier, finished: finished}, nil
}

// missedLabels returns what the earlier run has been tagged with since it was read.
func (r *record) missedLabels() []string {
	if len(r.earlier) == 0 {
		return nil
	}
	rows, err := r.warehouse.Results(r.earlier[0].RunID)
	if err != nil || len(rows) == 0 { // it has been removed
		return nil
	}
	return store.Relabelled(&r.earlier[0], &rows[0])
}

// earlierWasServed is false where every earlier launch failed. That run's setup is
// then only what its start command says, which the user may have mended.
func (r *record) earlierWasServed() bool {
	return slices.ContainsFunc(r.earlier, wasServed)
}

func wasServed(row schema.Result) bool { return row.Failed != nil }

// refuseOtherReplicas does for a run's further URLs what adopt does for its first.
func (r *record) refuseOtherReplicas(found discover.Found) error {
	at := slices.IndexFunc(r.earlier, wasServed)
	if at < 0 || !setup.SameSetup(r.earlier[at].Setup, found.Setup) { // adopt says how the first differs
		return nil
	}
	before := discover.ReplicaDifferences(r.earlier[at].Warnings)
	now := discover.ReplicaDifferences(found.Doubts)
	if before == now {
		return nil
	}
	return fmt.Errorf("cannot resume %s on another setup: its other URLs differed from the first in %s, "+
		"and now differ in %s; start the same servers, or begin a new run",
		r.earlier[at].RunID, cmp.Or(before, "nothing"), cmp.Or(now, "nothing"))
}

// adopt makes a setup the run's, unless the earlier run was measured on another.
func (r *record) adopt(served schema.Setup) error {
	if r.earlierWasServed() && !setup.SameSetup(r.earlier[0].Setup, served) {
		return fmt.Errorf("cannot resume %s on another setup: %s; start the same server, or begin a new run",
			r.earlier[0].RunID, describeChange(r.earlier[0].Setup, served))
	}
	r.setup = &served
	return r.takeOver()
}

func describeChange(before, now schema.Setup) string {
	var changes []string
	for _, difference := range setup.Differences(before, now) {
		changes = append(changes, difference.String())
	}
	return cmp.Or(strings.Join(changes, ", "), "its setup_id is another")
}

// stage returns the row with the run's own columns.
func (r *record) stage(row schema.Result, samples []schema.Sample) (schema.Result, error) {
	row.Run = r.labels
	row.Setup = *r.setup
	row.Derive()
	return row, r.staged.AddPoint(row, samples)
}

func (r *record) addPoint(row schema.Result, samples []schema.Sample) (schema.Result, error) {
	row, err := r.stage(row, samples)
	if err == nil {
		r.finished = append(r.finished, row)
	}
	return row, err
}

// rows returns what would be stored now, for a verdict. A run that was never served has none.
func (r *record) rows() []schema.Result {
	rows := slices.Concat(slices.DeleteFunc(slices.Clone(r.finished), isInterrupted), r.unmeasured)
	if r.setup == nil && !r.earlierWasServed() {
		return nil
	}
	for i := range rows {
		rows[i].Run = r.labels
		rows[i].Setup = rows[0].Setup
		rows[i].Derive()
	}
	schema.SortResults(rows)
	return rows
}

// finishedIn returns the finished rows of some repeats.
func (r *record) finishedIn(repeats []int) []schema.Result {
	return slices.DeleteFunc(slices.Clone(r.finished), func(row schema.Result) bool {
		return !slices.Contains(repeats, row.Repeat) || isInterrupted(row)
	})
}

func isInterrupted(row schema.Result) bool { return row.Status == schema.StatusInterrupted }

// takenOver returns the rows of an earlier run that are not measured again.
func takenOver(earlier []schema.Result) []schema.Result {
	return slices.DeleteFunc(slices.Clone(earlier), func(row schema.Result) bool {
		return slo.IsUnmeasured(row) || isInterrupted(row)
	})
}

// takeOver copies the earlier run's finished points into this one. Requests and
// samples name their own points, so they all travel with the first.
func (r *record) takeOver() error {
	points := takenOver(r.earlier)
	if len(points) == 0 {
		return nil
	}
	if err := r.takeOverProbes(points); err != nil {
		return err
	}
	isTaken := map[schema.Position]bool{}
	for _, row := range points {
		isTaken[schema.Position{Point: row.Point, Repeat: row.Repeat}] = true
	}
	var samples []schema.Sample
	err := r.warehouse.ScanSamples(points[0].RunID, func(rows ...schema.Sample) error {
		samples = append(samples, rows...)
		return nil
	})
	if err != nil {
		return err
	}
	err = r.warehouse.ScanRequests(points[0].RunID, func(rows ...schema.Request) error {
		for _, row := range rows {
			if !isTaken[schema.Position{Point: row.Point, Repeat: row.Repeat}] {
				continue
			}
			if err := r.staged.AddRequest(row); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, row := range points {
		if _, err := r.stage(row, samples); err != nil {
			return err
		}
		samples = nil
	}
	return nil
}

// stageUnmeasured stores the points of failed launches. Where no server ever
// answered, the setup is the earlier run's or what the start command says.
func (r *record) stageUnmeasured(stated setup.Stated, complete bool) error {
	if r.setup == nil && (len(r.unmeasured) > 0 || complete) {
		var assumed schema.Setup
		if r.earlierWasServed() {
			assumed = r.earlier[0].Setup
		} else {
			stated.LaunchCmd = cmp.Or(stated.LaunchCmd, stated.StartCmd)
			setup.Fill(&assumed, stated) // its doubts matter little beside a failure
		}
		if err := r.adopt(assumed); err != nil {
			return err
		}
	}
	for _, row := range r.unmeasured {
		if _, err := r.stage(row, nil); err != nil {
			return err
		}
	}
	return nil
}

func (r *record) publish(stated setup.Stated, complete bool) ([]schema.Result, error) {
	stageErr := r.stageUnmeasured(stated, complete)
	status := schema.RunInterrupted
	if complete && stageErr == nil {
		status = schema.RunComplete
	}
	rows, err := r.staged.Publish(status)
	return rows, errors.Join(stageErr, err)
}
