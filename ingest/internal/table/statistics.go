package table

import (
	"fmt"
	"slices"
	"strings"

	"perfdb/ingest/internal/grid"
	"perfdb/ingest/internal/meaning"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
)

var (
	statisticHeadings = strings.Fields("percentile percentiles statistic stat metric")
	// What heads figures and says no more of them than their unit.
	plainFigures = lazy.MustCompile(`(?i)^(?:value|time|latency)(?: ?\((\pL+)\))?$`)
	// As in "Time to First Token (TTFT) at", once the load is taken out.
	afterName = lazy.MustCompile(`(?i) \((ttft|tpot|itl|e2el?)\)| (at|with|for)$`)
)

// collectStatistics takes a table whose title names a latency and whose rows are its statistics.
// Such tables make one point for as long as only the latency differs from one to the next.
func (r *Reader) collectStatistics(source table) bool {
	unit, ok := unitOfFigures(source)
	if !ok {
		return false
	}
	point, latency := withoutLatencyTitle(source)
	if latency == "" {
		return false
	}
	for _, row := range source.Rows {
		heading := latency + " " + spelling.Plain(row.Cells[0])
		point.Headings = append(point.Headings, meaning.WithUnit(heading, unit))
		point.Rows[0].Cells = append(point.Rows[0].Cells, row.Cells[1])
		point.lines = append(point.lines, row.Line)
	}
	if r.newRowReader(point).whyNoResults() != nil {
		return false
	}
	if last := len(r.tables) - 1; last >= 0 && r.continues(r.tables[last], point) {
		r.tables[last].join(point)
	} else {
		r.tables = append(r.tables, point)
	}
	return true
}

// unitOfFigures reports whether a table has one column of statistics and one of figures, or the same in several units.
func unitOfFigures(t table) (unit string, ok bool) {
	if t.Find(statisticHeadings...) != 0 || len(t.Headings) < 2 || t.Damage != nil {
		return "", false
	}
	if !slices.ContainsFunc(t.Column(0), isStatistic) {
		return "", false
	}
	for _, heading := range slices.Backward(t.Headings[1:]) {
		match := plainFigures.FindStringSubmatch(spelling.Plain(heading))
		if match == nil {
			return "", false
		}
		unit = match[1]
	}
	return unit, true
}

func isStatistic(cell string) bool { return spelling.Statistics[spelling.Squeeze(cell)] != "" }

// withoutLatencyTitle returns an empty row under a table's other titles, and the latency that the nearest names.
func withoutLatencyTitle(source table) (point table, latency string) {
	point.Grid = source.Grid
	point.Headings, point.Caption = nil, ""
	label, ok := latencyIn(source.Caption)
	if last := len(source.Titles) - 1; !ok && last >= 0 {
		label, ok = latencyIn(source.Titles[last])
		point.Titles = source.Titles[:last]
		point.Caption = source.Caption
	}
	if !ok {
		return point, ""
	}
	load := meaning.Label{Load: label.Load}
	point.Rows = []grid.Row{{Line: source.Rows[0].Line, Label: load}}
	point.about = fmt.Sprint(point.Sheet, point.Titles, point.Subjects, load.Text(), meaning.ReadLabel(point.Caption).Text())
	if load.Text() != "" {
		point.notes = []string{"its title gives " + load.Text()}
	}
	return point, label.Name
}

func latencyIn(title string) (meaning.Label, bool) {
	label := meaning.ReadLabel(title)
	label.Name = afterName.ReplaceAllString(label.Name, "")
	_, ok := meaning.LatencyField(spelling.Words(label.Name))
	return label, ok
}

// continues reports whether next has other latencies of the point in t.
func (r *Reader) continues(t, next table) bool {
	known := r.newRowReader(t)
	repeats := func(f meaning.Field) bool { return f.IsMetric() && known.has(f.Column()) }
	return t.about == next.about && !slices.ContainsFunc(r.newRowReader(next).fields, repeats)
}

func (t *table) join(next table) {
	t.Headings = append(t.Headings, next.Headings...)
	t.Rows[0].Cells = append(t.Rows[0].Cells, next.Rows[0].Cells...)
	t.lines = append(t.lines, next.lines...)
	t.notes = append(t.notes, fmt.Sprintf("the table at line %d is taken for more of the same point", next.Line))
}
