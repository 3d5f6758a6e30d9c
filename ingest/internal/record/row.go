package record

import (
	"maps"
	"slices"
	"strings"

	"perfdb/internal/text/compact"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// ExtraOf writes the column extra, without the members that hold a secret.
func ExtraOf(values map[string]any) string {
	maps.DeleteFunc(values, func(name string, value any) bool {
		text, isText := value.(string)
		return isText && (text == "" || secret.IsName(name))
	})
	if len(values) == 0 {
		return ""
	}
	return compact.Text(values)
}

// Tag sets a tag, unless it is empty or a secret.
func Tag(row *schema.Result, name, value string) {
	if value == "" || secret.IsName(name) {
		return
	}
	row.Tags = With(row.Tags, strings.Clone(name), value)
}

// Settle gives a row its status, and turns the zeros that stand for "not
// measured" into NULL. A point with no completed request failed, except in the
// decode phase, whose streams are cut off.
func Settle(row *schema.Result) {
	for _, x := range []**float64{
		&row.OutputTokS, &row.InputTokS, &row.TotalTokS, &row.RequestPerS, &row.UserTokS,
		&row.MeanInputTokens, &row.MeanOutputTokens, &row.DurationS, &row.Rate,
	} {
		*x = Positive(*x)
	}
	for _, n := range []**int{&row.Concurrency, &row.OutputTokens, &row.GPUCount, &row.TP, &row.DP, &row.PP} {
		*n = Positive(*n)
	}
	if ValueOr(row.GoodputPerS, 0) < 0 { // zero is a result
		row.GoodputPerS = nil
	}
	row.Engine = strings.ToLower(row.Engine)
	if row.Status == "" {
		row.Status = schema.StatusOK
		noneCompleted := row.Completed != nil && *row.Completed == 0 && row.Phase != schema.PhaseDecode
		if noneCompleted || !HasMetric(row) {
			row.Status = schema.StatusFailed
		}
	}
	if row.Status != schema.StatusOK {
		row.Throughput, row.Latency = schema.Throughput{}, schema.Latency{}
		row.MeanInputTokens = nil
		row.MeanOutputTokens = nil
		row.AvgActive = nil
	}
}

var metrics = schema.Metrics()

// HasMetric reports whether a row has any figure above 0.
func HasMetric(row *schema.Result) bool {
	return slices.ContainsFunc(metrics, func(metric schema.Metric) bool {
		value, ok := metric.Of(row)
		return ok && value > 0
	})
}

// With sets a pair in a map that may be nil.
func With(pairs map[string]string, name, value string) map[string]string {
	if pairs == nil {
		pairs = map[string]string{}
	}
	pairs[name] = value
	return pairs
}
