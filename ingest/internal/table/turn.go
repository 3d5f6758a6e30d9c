package table

import (
	"fmt"
	"slices"
	"strings"

	"perfdb/ingest/internal/grid"
	"perfdb/ingest/internal/meaning"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

var (
	errSideways = fmt.Errorf("%w: its metrics run down a column, which is read only if that is the first, and "+
		"two of them have a unit; transpose it, so that each metric heads a column", record.ErrUnknownFormat)
	errDigest = fmt.Errorf("%w: in a folder, a README's list of metrics is taken to sum up results that are "+
		"kept elsewhere; name the file to import it", record.ErrUnknownFormat)
)

// turn makes rows of the columns of a table whose metrics run down its first.
func (r *Reader) turn(t table) (table, error) {
	if len(t.Headings) < 2 || r.namesMetric(t.Headings[1:]) {
		return t, nil
	}
	rows := slices.DeleteFunc(slices.Clone(t.Rows), func(row grid.Row) bool { return row.Text })
	corner := r.glossary.FieldFor(spelling.Plain(t.Headings[0]))
	// The header may be a row like the others, as "Concurrency | 1 | 8" is.
	isRow := corner.Column() != "" && t.Find(grid.MetricHeadings...) != 0 &&
		(corner.Key.Column.Kind == schema.Text || spelling.IsQuantity(t.Headings[1]))
	if isRow {
		rows = slices.Insert(rows, 0, grid.Row{Line: t.Line, Cells: t.Headings})
	}
	labels := t.labelsOf(rows)
	named, withUnit := r.countMetrics(labels, rows)
	switch {
	case withUnit >= 2 && t.Digest && r.InFolder && strings.EqualFold(record.Stem(r.Path), "readme"):
		return t, errDigest
	case withUnit >= 2, withUnit == 1 && isRow && slices.Contains(meaning.LoadColumns, corner.Column()):
		return t.turned(rows, labels, isRow), nil
	case grid.IsVertical(t.Headings) && !t.Digest && len(rows) > 0:
		return t.turned(rows, labels, isRow), nil
	case corner.IsMetric():
	case slices.ContainsFunc(labels, mentionsPrompts.MatchString) && r.newRowReader(t).firstMetric() > 0:
		return t, errSideways // only the cells' units name a speed, and not all are of one kind
	case named > 0, slices.ContainsFunc(rows, func(row grid.Row) bool { return r.finder().IsMetricRow(row.Cells[1:]) }):
		return t, errSideways
	}
	return t, nil
}

// labelsOf returns the first cell of each row, with the unit from a column of units.
func (t table) labelsOf(rows []grid.Row) []string {
	units := t.Find("unit", "units")
	labels := make([]string, len(rows))
	for i, row := range rows {
		labels[i] = spelling.Plain(row.Cells[0])
		if units > 0 {
			labels[i] = meaning.WithUnit(labels[i], row.Cells[units])
		}
	}
	return labels
}

func (r *Reader) countMetrics(labels []string, rows []grid.Row) (named, withUnit int) {
	for i, label := range labels[:min(len(labels), maxWeighedRows)] {
		at := slices.IndexFunc(rows[i].Cells[1:], func(cell string) bool { return isResult(spelling.Figure(cell)) })
		if at < 0 {
			continue
		}
		cell := spelling.Figure(rows[i].Cells[1+at])
		f := r.glossary.FieldFor(label, cell)
		if !f.IsMetric() || f.Variant != "" && !meaning.IsTest(f.Variant) {
			continue
		}
		named++
		q, _ := spelling.ParseQuantity(cell)
		if f.Stated || q.Unit.Kind != "" || f.Unit.Kind != "" || meaning.UnitIn(f.Column()).Kind != spelling.KindTime {
			withUnit++
		}
	}
	return named, withUnit
}

var mentionsPrompts = lazy.MustCompile(`(?i)prefill|prompt|input|total|\bpp`)

var comparison = lazy.MustCompile(`^[-+−~≈]?\s*[\d.,]+\s*(%|[x×]|pp\b)`)

// turned has a row for each column of measurements, or one row where the columns are statistics.
func (t table) turned(rows []grid.Row, labels []string, headerIsRow bool) table {
	turned := t
	turned.Headings, turned.Rows = labels, nil
	for _, row := range rows {
		turned.lines = append(turned.lines, row.Line)
	}
	if t.Find("mean", "avg", "average", "median", "p50") > 0 && t.Find("p90", "p95", "p99", "max") > 0 {
		return turned.byStatistic(t.Headings, rows)
	}
	var skipped []string
	for i, heading := range t.Headings[1:] {
		row := grid.Row{Line: rows[0].Line}
		for _, from := range rows {
			row.Cells = append(row.Cells, from.Cells[i+1])
		}
		switch squeezed := spelling.Squeeze(heading); {
		case squeezed == "unit" || squeezed == "units":
			continue
		case slices.Contains(grid.ValueHeadings, squeezed):
		case meaning.IsDerived(heading) || !holdsMeasurements(row.Cells):
			skipped = append(skipped, fmt.Sprintf("%.40q", heading))
			continue
		case !headerIsRow:
			row.Label = meaning.ReadLabel(heading)
		}
		turned.Rows = append(turned.Rows, row)
	}
	if len(skipped) > 0 {
		turned.notes = append(turned.notes, "left out "+series(skipped, 5)+", taken for no measurement")
	}
	return turned
}

func holdsMeasurements(cells []string) bool {
	var figures, comparisons int
	for _, cell := range cells {
		switch cell = spelling.Figure(cell); {
		case comparison.MatchString(cell) || strings.HasPrefix(cell, "+"):
			comparisons++
		case isResult(cell):
			figures++
		}
	}
	return figures > comparisons
}

// byStatistic gives each cell a heading, as "TTFT (ms) p99". A figure that has only a
// mean, or is no latency, keeps its own.
func (t table) byStatistic(statistics []string, rows []grid.Row) table {
	labels, lines := t.Headings, t.lines
	t.Headings, t.lines, t.Rows = nil, nil, []grid.Row{{Line: rows[0].Line}}
	// AIPerf and GenAI-Perf, which print this label, average a request's gaps.
	perRequest := slices.ContainsFunc(labels, func(label string) bool {
		return strings.HasPrefix(spelling.Squeeze(label), "outputsequencelength")
	})
	for i, label := range labels {
		if perRequest {
			label = interToken.ReplaceAllString(label, "TPOT")
		}
		_, isLatency := meaning.LatencyField(spelling.Words(label))
		for j, statistic := range statistics[1:] {
			heading := label + " " + spelling.Plain(statistic)
			if !isLatency && spelling.Statistics[spelling.Squeeze(statistic)] == "mean" {
				heading = label
			}
			if cell := rows[i].Cells[j+1]; spelling.IsQuantity(cell) {
				t.Headings, t.lines = append(t.Headings, heading), append(t.lines, lines[i])
				t.Rows[0].Cells = append(t.Rows[0].Cells, cell)
			}
		}
	}
	return t
}

var interToken = lazy.MustCompile(`(?i)inter.token latency`)
