package judge

import (
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/text/shell"
	"perfdb/schema"
)

// bisectCommand returns the command that looks for a failure's commit, or "" where
// neither a value nor the answers got worse, or the commits are unknown. The user fills in the last two flags.
func bisectCommand(onset Onset, step *Step) string {
	const toFillIn = " --repo . --start './serve-at {commit}'"
	failing, worst := step.Rows, step.Worst()
	isSlower := worst != nil && worst.Reason == ""
	if onset.CommitRange == nil || !isSlower && !step.brokenAnswers {
		return ""
	}
	good, bad, _ := strings.Cut(*onset.CommitRange, "..")
	ends := fmt.Sprintf("--good %s --bad %s", shell.Quote(good), shell.Quote(bad))
	if step.brokenAnswers {
		return fmt.Sprintf("perfdb bisect %s %s --fidelity%s", failing[0].RunID, ends, toFillIn)
	}
	id, point := pointToBisect(failing, worst.Workload)
	return fmt.Sprintf("perfdb bisect %s %s --metric %s%s%s", id, ends, worst.Metric, point, toFillIn)
}

// pointToBisect returns the id of the run that has a workload, and the flag that picks it from the run's others.
func pointToBisect(rows []schema.Result, workload schema.Workload) (id, flag string) {
	isOther := func(row schema.Result) bool { return row.WorkloadID != workload.WorkloadID }
	at := slices.IndexFunc(rows, func(row schema.Result) bool { return !isOther(row) })
	if at < 0 || !slices.ContainsFunc(rows, isOther) || workload.SLO() != "" {
		return rows[0].RunID, ""
	}
	if own := ownRunOf(&rows[at]); own != "" {
		return own, ""
	}
	return rows[0].RunID, fmt.Sprintf(" --point %d", rows[at].Point)
}
