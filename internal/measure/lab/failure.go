package lab

import (
	"cmp"
	"encoding/json"
	"fmt"

	"perfdb/internal/measure/serverproc"
	"perfdb/schema"
)

// A Failure is a launch that its server let down. The run goes on, and stores
// the points that the launch did not reach as failed.
type Failure struct {
	Kind  FailureKind
	Run   string // the run's name
	Cause error

	// These are from the server's output, without colours or secrets.
	FirstError string // "" where it shows none
	Log        string // its end
	LogFile    string // the path of all of it; "" where there is none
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
	if f.Log == "" || f.FirstError != "" && f.LogFile != "" {
		return f.summary()
	}
	return f.summary() + "; the end of the server's log:\n" + f.Log
}

func (f *Failure) Unwrap() error { return f.Cause }

func (f *Failure) summary() string {
	return cmp.Or(f.Run, "--start") + ": " + f.reason()
}

func (f *Failure) reason() string {
	text := f.Cause.Error()
	if f.FirstError != "" {
		text += "; its first error: " + f.FirstError
	}
	if f.LogFile != "" {
		text += "; the whole log is in " + f.LogFile
	}
	return text
}

func (r *Run) fail(kind FailureKind, cause error, server *serverproc.Server) *Failure {
	log := server.Log()
	failure := &Failure{Kind: kind, Run: r.trial.Labels.Name, Cause: cause, FirstError: log.FirstError, Log: log.Tail()}
	if log.Text != "" {
		path, err := r.record.warehouse.SaveLog(r.record.labels.RunID, r.nextRepeat, log.Text)
		if err == nil {
			failure.LogFile = path
		} else {
			r.observer.Warn(fmt.Sprintf("the server's log is not kept: %v", err))
		}
	}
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
	warning := "not measured: " + failure.reason()
	extra, _ := json.Marshal(map[string]string{"server_log": failure.Log}) // text always encodes
	preview, unread := m.job.Preview()                                     // a workload's id has the hash of its file
	var rows []schema.Result
	for i, point := range m.job.Points {
		if measured[firstPoint+i] {
			continue
		}
		workload := point.Workload(m.job.Plan)
		if unread == nil {
			workload = preview.Points[i].Workload
		}
		rows = append(rows, schema.Result{
			Position: schema.Position{Point: firstPoint + i, Repeat: m.repeats[0], LaunchID: m.launchID},
			Workload: workload,
			Outcome:  schema.Outcome{Status: schema.StatusFailed, Warnings: []string{warning}},
			Evidence: schema.Evidence{Extra: string(extra)},
		})
	}
	return rows
}
