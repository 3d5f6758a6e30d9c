package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

var (
	metricHeadings = strings.Fields("metric metrics measure measurement statistic stat key name field parameter")
	valueHeadings  = strings.Fields("value values result results")

	errSideways = fmt.Errorf("%w: its metrics run down a column, which is read only if that is the first, and "+
		"two of them have a unit; transpose it, so that each metric heads a column", record.ErrUnknownFormat)
	errDigest = fmt.Errorf("%w: in a folder, a README's list of metrics is taken to sum up results that are "+
		"kept elsewhere; name the file to import it", record.ErrUnknownFormat)
)

// isVertical reports whether headings are "Metric, Value", perhaps with "Unit".
func isVertical(headings []string) bool {
	is := func(i int, names ...string) bool {
		return slices.Contains(names, spelling.Squeeze(spelling.Plain(headings[i])))
	}
	return (len(headings) == 2 || len(headings) == 3 && is(2, "unit", "units")) &&
		is(0, metricHeadings...) && is(1, valueHeadings...)
}

// turn makes rows of the columns of a table whose metrics run down its first.
func (r *Reader) turn(t table) (table, error) {
	if len(t.headings) < 2 || r.namesMetric(t.headings[1:]) {
		return t, nil
	}
	rows := slices.DeleteFunc(slices.Clone(t.rows), func(row tableRow) bool { return row.text })
	corner := r.fieldFor(spelling.Plain(t.headings[0]))
	// The header may be a row like the others, as "Concurrency | 1 | 8" is.
	isRow := corner.column() != "" && t.find(metricHeadings...) != 0 &&
		(corner.key.Column.Kind == schema.Text || spelling.IsQuantity(t.headings[1]))
	if isRow {
		rows = slices.Insert(rows, 0, tableRow{line: t.line, cells: t.headings})
	}
	labels := t.labelsOf(rows)
	named, withUnit := r.countMetrics(labels, rows)
	switch {
	case withUnit >= 2 && t.digest && r.InFolder && strings.EqualFold(record.Stem(r.Path), "readme"):
		return t, errDigest
	case withUnit >= 2, withUnit == 1 && isRow && slices.Contains(loadColumns, corner.column()):
		return t.turned(rows, labels, isRow), nil
	case isVertical(t.headings) && !t.digest && len(rows) > 0:
		return t.turned(rows, labels, isRow), nil
	case corner.isMetric():
	case slices.ContainsFunc(labels, mentionsPrompts.MatchString) && r.newRowReader(t).firstMetric() > 0:
		return t, errSideways // only the cells' units name a speed, and not all are of one kind
	case named > 0, slices.ContainsFunc(rows, func(row tableRow) bool { return r.isMetricRow(row.cells[1:]) }):
		return t, errSideways
	}
	return t, nil
}

// labelsOf returns the first cell of each row, with the unit from a column of units.
func (t table) labelsOf(rows []tableRow) []string {
	units := t.find("unit", "units")
	labels := make([]string, len(rows))
	for i, row := range rows {
		labels[i] = spelling.Plain(row.cells[0])
		if units > 0 {
			labels[i] = withUnit(labels[i], row.cells[units])
		}
	}
	return labels
}

func (r *Reader) countMetrics(labels []string, rows []tableRow) (named, withUnit int) {
	for i, label := range labels[:min(len(labels), maxWeighedRows)] {
		at := slices.IndexFunc(rows[i].cells[1:], func(cell string) bool { return isResult(spelling.Figure(cell)) })
		if at < 0 {
			continue
		}
		cell := spelling.Figure(rows[i].cells[1+at])
		f := r.fieldFor(label, cell)
		if !f.isMetric() || f.variant != "" && !isTest(f.variant) {
			continue
		}
		named++
		q, _ := spelling.ParseQuantity(cell)
		if f.stated || q.Unit.Kind != "" || f.unit.Kind != "" || unitIn(f.column()).Kind != spelling.KindTime {
			withUnit++
		}
	}
	return named, withUnit
}

func (r *Reader) isMetricRow(cells []string) bool {
	return len(cells) > 1 && spelling.IsQuantity(cells[1]) && r.namesMetric(cells[:1])
}

var mentionsPrompts = regexp.MustCompile(`(?i)prefill|prompt|input|total|\bpp`)

var comparison = regexp.MustCompile(`^[-+−~≈]?\s*[\d.,]+\s*(%|[x×]|pp\b)`)

// turned has a row for each column of measurements, or one row where the columns are statistics.
func (t table) turned(rows []tableRow, labels []string, headerIsRow bool) table {
	turned := t
	turned.headings, turned.rows = labels, nil
	for _, row := range rows {
		turned.lines = append(turned.lines, row.line)
	}
	if t.find("mean", "avg", "average", "median", "p50") > 0 && t.find("p90", "p95", "p99", "max") > 0 {
		return turned.byStatistic(t.headings, rows)
	}
	var skipped []string
	for i, heading := range t.headings[1:] {
		row := tableRow{line: rows[0].line}
		for _, from := range rows {
			row.cells = append(row.cells, from.cells[i+1])
		}
		switch squeezed := spelling.Squeeze(heading); {
		case squeezed == "unit" || squeezed == "units":
			continue
		case slices.Contains(valueHeadings, squeezed):
		case isDerived(heading) || !holdsMeasurements(row.cells):
			skipped = append(skipped, fmt.Sprintf("%.40q", heading))
			continue
		case !headerIsRow:
			row.label = readLabel(heading)
		}
		turned.rows = append(turned.rows, row)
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
func (t table) byStatistic(statistics []string, rows []tableRow) table {
	labels, lines := t.headings, t.lines
	t.headings, t.lines, t.rows = nil, nil, []tableRow{{line: rows[0].line}}
	// AIPerf and GenAI-Perf, which print this label, average a request's gaps.
	perRequest := slices.ContainsFunc(labels, func(label string) bool {
		return strings.HasPrefix(spelling.Squeeze(label), "outputsequencelength")
	})
	for i, label := range labels {
		if perRequest {
			label = interToken.ReplaceAllString(label, "TPOT")
		}
		_, isLatency := latencyField(spelling.Words(label))
		for j, statistic := range statistics[1:] {
			heading := label + " " + spelling.Plain(statistic)
			if !isLatency && spelling.Statistics[spelling.Squeeze(statistic)] == "mean" {
				heading = label
			}
			if cell := rows[i].cells[j+1]; spelling.IsQuantity(cell) {
				t.headings, t.lines = append(t.headings, heading), append(t.lines, lines[i])
				t.rows[0].cells = append(t.rows[0].cells, cell)
			}
		}
	}
	return t
}

var interToken = regexp.MustCompile(`(?i)inter.token latency`)

func withUnit(heading, name string) string {
	name = strings.Trim(name, " ()[]")
	if spelling.IsBlank(name) || strings.Contains(heading, "("+name+")") {
		return heading
	}
	return heading + " (" + name + ")"
}
