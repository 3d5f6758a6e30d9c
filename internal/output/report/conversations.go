package report

import (
	"context"
	"slices"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse"
	"perfdb/schema"
)

// conversationsSection compares the sides in what is peculiar to conversations, as far as they
// all have it and the report's own comparison does not show it.
func conversationsSection(
	ctx context.Context, reader warehouse.Reader, selections []schema.Selection, shown *judge.Comparison, o Options,
) *section {
	s := &section{ID: "conversations", Title: "Conversations"}
	options := o.Compare
	options.Metrics = view.Filter(conversationMetrics(selections), func(metric schema.Metric) bool {
		return !slices.ContainsFunc(shown.Rows, func(row judge.Row) bool { return row.Metric == metric.Name })
	})
	if len(options.Metrics) == 0 {
		return s
	}
	c, err := judging.CompareSides(ctx, reader, selections, options)
	if err != nil {
		s.warnings = []string{"the conversations are not compared: " + err.Error()}
		return s
	}
	s.Folds = []fold{changesFold(c)}
	return s
}

// conversationMetrics is empty unless every side had later turns.
func conversationMetrics(selections []schema.Selection) (metrics []schema.Metric) {
	for i, column := range []string{"later_turn_ttft_p50_ms", "first_turn_ttft_p50_ms", "prefix_hit_rate"} {
		metric, err := judge.ComparableNamed(column)
		lacks := func(s schema.Selection) bool { return !hasMetric(s.Rows, metric) }
		if err == nil && !slices.ContainsFunc(selections, lacks) {
			metrics = append(metrics, metric)
		} else if i == 0 {
			return nil
		}
	}
	return metrics
}
