package runner

import "perfdb/schema"

// An Answer is the outcome of one search.
type Answer struct {
	Workload schema.Workload // without the load that was searched
	Repeat   int
	Best     *schema.Result // the highest load that held the SLO; nil if none did
	Broken   *schema.Result // the lowest load that broke it; nil if none did
}

// Answers picks the outcome of each search from the rows of a run with FindMax,
// in the order in which the searches began. A load holds if it meets every rule,
// none of its requests failed and no lower load broke.
func Answers(rows []schema.Result, slo []schema.Rule) []Answer {
	type search struct {
		workloadID string
		repeat     int
	}
	var answers []Answer
	var members [][]*schema.Result
	places := map[search]int{}
	for i := range rows {
		row := &rows[i]
		if row.Status == schema.StatusInterrupted {
			continue
		}
		workload := row.Shape()
		key := search{workload.WorkloadID, row.Repeat}
		if _, known := places[key]; !known {
			places[key] = len(answers)
			answers = append(answers, Answer{Workload: workload, Repeat: row.Repeat})
			members = append(members, nil)
		}
		members[places[key]] = append(members[places[key]], row)
	}
	for i := range answers {
		answers[i].settle(members[i], slo)
	}
	return answers
}

func (a *Answer) settle(rows []*schema.Result, slo []schema.Rule) {
	for _, row := range rows {
		if !holds(row, slo) && (a.Broken == nil || loadOf(row) < loadOf(a.Broken)) {
			a.Broken = row
		}
	}
	for _, row := range rows {
		if (a.Broken == nil || loadOf(row) < loadOf(a.Broken)) && (a.Best == nil || loadOf(row) > loadOf(a.Best)) {
			a.Best = row
		}
	}
}

func loadOf(row *schema.Result) float64 {
	switch {
	case row.Rate != nil:
		return *row.Rate
	case row.Concurrency != nil:
		return float64(*row.Concurrency)
	}
	return 0
}
