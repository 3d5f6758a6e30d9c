package experiment

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"perfdb/internal/discover"
	"perfdb/internal/launch"
	"perfdb/schema"
)

// recordFailure marks the points that a launch did not measure as failed.
func (r *recorder) recordFailure(cause error, logTail string) {
	r.reportLog(cause, logTail)
	extra, _ := json.Marshal(map[string]string{"server_log": r.clients[0].Scrub(logTail)}) // text always encodes
	workloads, _ := Workloads(r.plan())                                                    // newRecorder has read them
	finished := r.finishedOnThisLaunch()
	if r.job.FindMax { // a search numbers its points as it goes
		workloads = append(make([]schema.Workload, len(finished)), workloads[0])
	}
	for point, workload := range workloads {
		if slices.ContainsFunc(finished, func(row schema.Result) bool { return row.Point == point }) {
			continue
		}
		r.unserved = append(r.unserved, schema.Result{
			Position: schema.Position{Point: point, Repeat: r.firstRepeat, LaunchID: r.launchID},
			Workload: workload,
			Outcome:  schema.Outcome{Status: schema.StatusFailed, Warnings: []string{"not measured: " + launch.Redact(cause.Error())}},
			Evidence: schema.Evidence{Extra: string(extra)},
		})
	}
}

func (r *recorder) reportLog(cause error, logTail string) {
	cause = fmt.Errorf("%s: %w", cmp.Or(r.labels.Name, "--start"), cause)
	r.observer.Warn(launch.Redact(cause.Error()))
	if logTail != "" {
		cause = fmt.Errorf("%w; the end of the server's log:\n%s", cause, r.clients[0].Scrub(logTail))
	}
	r.launchFailures = append(r.launchFailures, cause)
}

// stageUnserved stores the points of failed launches. Where no server ever
// answered, the setup is the earlier run's or what the start command says.
func (r *recorder) stageUnserved() error {
	if r.setup == nil && (len(r.unserved) > 0 || r.complete) {
		r.setup = &schema.Setup{}
		if len(r.Earlier) > 0 {
			*r.setup = r.Earlier[0].Setup
		} else {
			stated := r.Stated
			stated.LaunchCmd = cmp.Or(stated.LaunchCmd, r.Start)
			discover.Fill(r.setup, stated) // its doubts matter little beside a failure
		}
		if err := r.takeOver(); err != nil {
			return err
		}
	}
	for _, row := range r.unserved {
		if err := r.stage(row, nil); err != nil {
			return err
		}
	}
	return nil
}
