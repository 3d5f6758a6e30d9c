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

// An aspect is columns that only some runs have, and that a comparison then shows in a section of their own.
type aspect struct {
	id, title string
	columns   []string // the runs must have the first
}

var aspects = []aspect{
	{"conversations", "Conversations", []string{"later_turn_ttft_p50_ms", "first_turn_ttft_p50_ms", "prefix_hit_rate"}},
	{"energy", "Energy", []string{schema.MetricEnergy, "gpu_power_w"}},
}

// addAspects compares the sides in what they all have, and the report's comparison does not show.
func (d *Document) addAspects(
	ctx context.Context, reader warehouse.Reader, selections []schema.Selection, shown *judge.Comparison, o Options,
) {
	for _, a := range aspects {
		options := o.Compare
		options.Metrics = view.Filter(a.sharedBy(selections), func(metric schema.Metric) bool {
			return !slices.ContainsFunc(shown.Rows, func(row judge.Row) bool { return row.Metric == metric.Name })
		})
		if len(options.Metrics) == 0 {
			continue
		}
		c, err := judging.CompareSides(ctx, reader, selections, options)
		if err != nil {
			d.warn(a.id + " not compared: " + err.Error())
			continue
		}
		var findings view.Blocks
		for _, sentence := range c.Summary {
			findings.Paragraph(view.Bold, sentence)
		}
		d.add(&section{ID: a.id, Title: a.title, Above: blocks(findings), Folds: []fold{changesFold(c)}})
	}
}

func (a aspect) sharedBy(selections []schema.Selection) (metrics []schema.Metric) {
	for i, column := range a.columns {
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
