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
	command := fmt.Sprintf("perfdb bisect %s --good %s --bad %s", failing[0].RunID, shell.Quote(good), shell.Quote(bad))
	if step.brokenAnswers {
		return command + " --fidelity" + toFillIn
	}
	command += " --metric " + worst.Metric
	at := slices.IndexFunc(failing, func(row schema.Result) bool { return row.WorkloadID == worst.WorkloadID })
	hasOthers := slices.ContainsFunc(failing, func(row schema.Result) bool { return row.WorkloadID != worst.WorkloadID })
	if at >= 0 && hasOthers && worst.SLO() == "" {
		command += fmt.Sprintf(" --point %d", failing[at].Point)
	}
	return command + toFillIn
}
