package lab

import (
	"cmp"
	"encoding/json"
	"fmt"

	"perfdb/internal/measure/serverproc"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// A Failure is a launch that its server let down. The run goes on, and stores
// the points that the launch did not reach as failed.
type Failure struct {
	Kind  FailureKind
	Run   string // the run's name
	Cause error
	Log   string // the end of the server's output, without secrets
}

// A FailureKind says how far a launch got.
type FailureKind int

// The kinds of failure.
const (
	NeverHealthy   FailureKind = iota + 1 // the server ended or hung while it started
	NotMeasured                           // it refused the plan, or stopped answering before the last point
	Crashed                               // every point has a row, but the server ended on the way
	RequestsFailed                        // it lived, but every request of some point failed
)

func (f *Failure) Error() string {
	if f.Log == "" {
		return f.summary()
	}
	return f.summary() + "; the end of the server's log:\n" + f.Log
}

func (f *Failure) Unwrap() error { return f.Cause }

func (f *Failure) summary() string {
	return secret.Redact(fmt.Sprintf("%s: %v", cmp.Or(f.Run, "--start"), f.Cause))
}

// fail warns at once, since a sweep may go on for hours.
func (r *Run) fail(kind FailureKind, cause error, server *serverproc.Server) *Failure {
	failure := &Failure{Kind: kind, Run: r.trial.Labels.Name, Cause: cause, Log: r.clients[0].Scrub(server.LogTail())}
	r.observer.Warn(failure.summary())
	return failure
}

// failedRows has a row for each point that a launch of one repeat did not measure.
func (m *measurement) failedRows(failure *Failure) []schema.Result {
	measured := map[int]bool{}
	for _, row := range m.record.finishedIn(m.repeats) {
		measured[row.Point] = true
	}
	firstPoint := 0
	if m.job.FindMax && len(measured) > 0 { // a search numbers its points as it goes
		for _, row := range m.record.finished {
			firstPoint = max(firstPoint, row.Point+1)
		}
	}
	warning := "not measured: " + secret.Redact(failure.Cause.Error())
	extra, _ := json.Marshal(map[string]string{"server_log": failure.Log}) // text always encodes
	var rows []schema.Result
	for i, point := range m.job.Points {
		if measured[firstPoint+i] {
			continue
		}
		rows = append(rows, schema.Result{
			Position: schema.Position{Point: firstPoint + i, Repeat: m.repeats[0], LaunchID: m.launchID},
			Workload: point.Workload(m.job.Plan),
			Outcome:  schema.Outcome{Status: schema.StatusFailed, Warnings: []string{warning}},
			Evidence: schema.Evidence{Extra: string(extra)},
		})
	}
	return rows
}
