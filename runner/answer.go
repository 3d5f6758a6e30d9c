package runner

import (
	"perfdb/internal/slo"
	"perfdb/schema"
)

// An Answer is the outcome of one search.
type Answer struct {
	Workload schema.Workload // without the load that was searched
	Repeat   int
	Best     *schema.Result // the highest load that held the SLO; nil if none did
	Broken   *schema.Result // the lowest load that broke it; nil if none did
}

// Answers picks the outcome of each search from the rows of a run with FindMax,
// in the order in which the searches began. A load holds if it meets every rule,
// none of its requests failed and the server kept up with it. A confirming point
// overrules the short ones.
func Answers(rows []schema.Result, rules []schema.Rule) []Answer {
	var answers []Answer
	for _, sweep := range slo.Sweeps(rows) {
		found := sweep.Searched(rules)
		answers = append(answers, Answer{sweep[0].Shape(), sweep[0].Repeat, found.Best, found.Broken})
	}
	return answers
}
