package experiment

import (
	"cmp"
	"encoding/json"
	"fmt"

	"perfdb/internal/setup"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// recordFailure marks the points that a launch did not measure as failed.
func (r *recorder) recordFailure(cause error, logTail string) {
	r.reportLog(cause, logTail)
	extra, _ := json.Marshal(map[string]string{"server_log": r.clients[0].Scrub(logTail)}) // text always encodes
	measured, searched := map[int]bool{}, 0
	for _, row := range r.finished {
		if searched = max(searched, row.Point+1); r.isOnThisLaunch(&row) {
			measured[row.Point] = true
		}
	}
	for index, point := range r.job.Points {
		if r.job.FindMax && len(measured) > 0 { // a search numbers its points as it goes
			index += searched
		}
		if measured[index] {
			continue
		}
		r.unserved = append(r.unserved, schema.Result{
			Position: schema.Position{Point: index, Repeat: r.firstRepeat, LaunchID: r.launchID},
			Workload: point.Workload(r.job.Plan),
			Outcome:  schema.Outcome{Status: schema.StatusFailed, Warnings: []string{"not measured: " + secret.Redact(cause.Error())}},
			Evidence: schema.Evidence{Extra: string(extra)},
		})
	}
}

func (r *recorder) reportLog(cause error, logTail string) {
	cause = fmt.Errorf("%s: %w", cmp.Or(r.labels.Name, "--start"), cause)
	r.observer.Warn(secret.Redact(cause.Error()))
	if logTail != "" {
		cause = fmt.Errorf("%w; the end of the server's log:\n%s", cause, r.clients[0].Scrub(logTail))
	}
	if r.launchFailure == nil { // one log a setup is enough to read; the rows keep the others
		r.launchFailure = cause
	}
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
			stated.LaunchCmd = cmp.Or(stated.LaunchCmd, stated.StartCmd)
			setup.Fill(r.setup, stated) // its doubts matter little beside a failure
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
