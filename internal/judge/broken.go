package judge

import (
	"cmp"
	"slices"

	"perfdb/schema"
)

// BrokenRunColumns names what BrokenRunIDs reads of a row.
func BrokenRunColumns() []string {
	return append(AnswerColumns(), "run_id", "name", "started_at", "tags", "base_model", "served_model", "launch_id")
}

// BrokenRunIDs takes rows in their stored order, and returns the runs that no ranking may count. Their
// answers are broken beside the best of their model or, once a run of their name was accepted, beside that.
func BrokenRunIDs(rows []schema.Result) []string {
	type family struct{ model, probeID string }
	familyOf := func(r run) family {
		return family{cmp.Or(r[0].BaseModel, r[0].ServedModel), ProbedRunOf(r).best().ProbeID}
	}
	var runs []run
	for _, r := range (schema.Selection{Rows: rows}).Runs() {
		runs = append(runs, r)
	}
	best := map[family]schema.Answers{}
	for _, r := range runs {
		if probed := ProbedRunOf(r); probed.IsSound() && r.steering() != tagExclude && familyOf(r).model != "" {
			best[familyOf(r)] = bestOfBoth(probed.best(), best[familyOf(r)])
		}
	}
	type series struct{ name, model string }
	accepted := map[series]ProbedRun{}
	var broken []string
	for _, r := range runs {
		probed, own := ProbedRunOf(r), series{r[0].Name, familyOf(r).model}
		if r.steering() == tagAccept && probed.IsSound() {
			accepted[own] = probed
		}
		reference, isAccepted := accepted[own]
		if !isAccepted {
			reference = ProbedRun{Launches: []schema.Answers{best[familyOf(r)]}}
		}
		if probed.FaultAgainst(reference) != "" {
			broken = append(broken, r.id())
		}
	}
	return broken
}

// bestOfBoth has the better value of each column, and the probe_id of a.
func bestOfBoth(a, b schema.Answers) schema.Answers {
	choose := func(better func([]float64) float64, x, y *float64) *float64 {
		if x == nil || y == nil {
			return cmp.Or(x, y)
		}
		return new(better([]float64{*x, *y}))
	}
	a.ProbeLoss = choose(slices.Min, a.ProbeLoss, b.ProbeLoss)
	a.ProbeTurnsLoss = choose(slices.Min, a.ProbeTurnsLoss, b.ProbeTurnsLoss)
	a.ProbeLongLoss = choose(slices.Min, a.ProbeLongLoss, b.ProbeLongLoss)
	a.ProbeBadReplies = choose(slices.Min, a.ProbeBadReplies, b.ProbeBadReplies)
	a.ProbeEndlessReplies = choose(slices.Min, a.ProbeEndlessReplies, b.ProbeEndlessReplies)
	a.ProbeSelfAgreement = choose(slices.Max, a.ProbeSelfAgreement, b.ProbeSelfAgreement)
	return a
}
