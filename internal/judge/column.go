package judge

import (
	"strings"

	"perfdb/schema"
)

// ComparableNamed finds a metric, or else another numeric column of results,
// such as prefix_hit_rate. Such a column gets a change but no verdict, since
// neither of its directions is the better one.
func ComparableNamed(name string) (schema.Metric, error) {
	metric, err := schema.MetricNamed(name)
	if err == nil {
		return metric, nil
	}
	column, found := schema.Results.Column(strings.ToLower(strings.TrimSpace(name)))
	if !found || column.Kind != schema.Float && column.Kind != schema.Int {
		return schema.Metric{}, err
	}
	return schema.Metric{Name: column.Name, Label: column.Name}, nil
}

// judged tells a metric from a column that only explains.
func (m measure) judged() bool { return m.assumedNoise() > 0 }

// columnMean is the plain mean over a point's launches, since shares and counts are often zero.
func (p point) columnMean(name string) (mean *float64, launches int) {
	column, _ := schema.Results.Column(name)
	total := 0.0
	for _, rows := range groupBy(p.rows, launchKey) {
		sum, known := 0.0, 0.0
		for _, row := range rows {
			if value, ok := number(column.Get(row)); ok && row.Status == schema.StatusOK {
				sum += value
				known++
			}
		}
		if known > 0 {
			total += sum / known
			launches++
		}
	}
	if launches == 0 {
		return nil, 0
	}
	return new(total / float64(launches)), launches
}

func number(value any) (float64, bool) {
	switch value := value.(type) {
	case float64:
		return value, true
	case int64:
		return float64(value), true
	}
	return 0, false
}

// addColumn adds the change in a column that is no metric, where both sides have it.
func (c *comparer) addColumn(row Row, p pair, m measure) {
	row.Estimate = Estimate{Metric: m.Name, Verdict: NoVerdict, measure: m}
	row.Reason = "neither higher nor lower is better"
	row.Reference, row.NReference = p.reference.columnMean(m.Name)
	row.Candidate, row.NCandidate = p.candidate.columnMean(m.Name)
	if row.Reference == nil || row.Candidate == nil {
		return
	}
	if *row.Reference != 0 {
		row.ChangePct = new(100 * (*row.Candidate / *row.Reference - 1))
	}
	c.Rows = append(c.Rows, row)
}
