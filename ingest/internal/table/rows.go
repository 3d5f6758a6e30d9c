package table

import (
	"cmp"
	"slices"
	"strings"

	"perfdb/ingest/internal/grid"
	"perfdb/ingest/internal/meaning"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

var (
	summaryLabels = strings.Fields(`total totals sum average avg mean median grandtotal geomean std stddev stdev
		standarddeviation variance speedup ratio change delta δ δ% diff difference improvement gain`)
	// These are also what people call a setting, so such a row must repeat another's figure.
	extremeLabels = strings.Fields("max maximum min minimum best worst peak")
)

// measuredRows returns the rows that hold a measurement, each with its label and merged cells.
func (t *rowReader) measuredRows() []grid.Row {
	if t.source.Medium == grid.Objects {
		return t.source.Rows
	}
	rows := t.source.Rows[:0]
	if t.source.Medium == grid.Prose { // if such a table is skipped, all its rows are gone through again
		rows = make([]grid.Row, 0, len(t.source.Rows))
	}
	var summaries []string
	var group meaning.Label
	grouped := false
	metric := t.firstMetric()
	figures := map[string]bool{} // under that metric, so far
	for _, row := range t.source.Rows {
		figure := spelling.Figure(row.Cells[metric])
		first := slices.IndexFunc(row.Cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
		switch {
		case first < 0 || t.isHeader(row.Cells):
		case t.startsGroup(row, first, grouped || len(rows) == 0):
			group, grouped = meaning.ReadLabel(row.Cells[first]), true
		case row.Text:
			t.notef("line %d: skipped a line of text", row.Line)
		case isSummary(row.Cells[first], figures[figure]):
			summaries = append(summaries, rowName(row))
			leaveOut(t.input, row, t.numbers)
		default:
			row.Label = row.Label.With(group)
			rows = append(rows, row)
			figures[figure] = true
		}
	}
	t.noteSkipped(summaries, "summing up the others")
	if grouped {
		t.notef("a row with a single cell names the rows below it")
	}
	t.fillMerged(rows)
	t.readTests(rows)
	t.readPrefillRows(rows)
	return rows
}

func (t *rowReader) isHeader(cells []string) bool {
	return slices.EqualFunc(cells, t.fields, func(cell string, f meaning.Field) bool {
		cell = spelling.Plain(cell)
		return cell == "" || strings.EqualFold(cell, f.Heading)
	})
}

// startsGroup reports whether a row is a title within its table. Under a heading such as
// Name it could be a run without results, unless the table starts with such a row.
func (t *rowReader) startsGroup(row grid.Row, first int, expected bool) bool {
	if first > 0 || len(row.Cells) < 2 || strings.TrimSpace(strings.Join(row.Cells[1:], "")) != "" {
		return false
	}
	last := row.Line == t.source.Rows[len(t.source.Rows)-1].Line
	kind := t.fields[0].Key.Column.Kind
	numeric := t.fields[0].Column() != "" && (kind == schema.Int || kind == schema.Float)
	return !last && !spelling.IsQuantity(row.Cells[0]) && (numeric || expected && t.source.Medium == grid.Prose)
}

func isSummary(name string, repeatsFigure bool) bool {
	name = spelling.Squeeze(name)
	return slices.Contains(summaryLabels, name) || repeatsFigure && slices.Contains(extremeLabels, name)
}

// fillMerged repeats a cell in the empty ones below it, in the columns before the metrics.
// Only a column that never writes a value twice in a row is taken for merged.
func (t *rowReader) fillMerged(rows []grid.Row) {
	for i := range max(0, t.firstMetric()-1) {
		if t.fields[i].Secret || !t.isMerged(rows, i) {
			continue
		}
		for j := 1; j < len(rows); j++ {
			if grid.IsEmpty(rows[j].Cells[i]) && slices.Equal(rows[j].Cells[:i], rows[j-1].Cells[:i]) {
				rows[j].Cells[i] = rows[j-1].Cells[i]
				t.notef("an empty cell under %q was read as the one above it", secret.Redact(t.fields[i].Heading))
			}
		}
	}
}

func (t *rowReader) isMerged(rows []grid.Row, i int) bool {
	f := t.fields[i]
	// An empty limit on the load means that there is none.
	limit := f.Column() == "rate" || f.Column() == "concurrency" && t.has("rate")
	// After the first column, an empty cell in a script's file more often means "not set".
	mayBe := i == 0 || t.source.Medium == grid.Prose || f.Column() == "name" ||
		strings.HasSuffix(f.Column(), "put_tokens")
	if limit || !mayBe || len(rows) == 0 || grid.IsEmpty(rows[0].Cells[i]) {
		return false
	}
	above := rows[0].Cells[i]
	for j := 1; j < len(rows); j++ {
		cell := rows[j].Cells[i]
		if cell == above && slices.Equal(rows[j].Cells[:i], rows[j-1].Cells[:i]) {
			return false
		}
		above = cmp.Or(strings.TrimSpace(cell), above)
	}
	return true
}

// variants are those of the metrics, such as "before" and "after".
func (t *rowReader) variants() (variants []string) {
	for _, f := range t.fields {
		if f.IsMetric() && !slices.Contains(variants, f.Variant) {
			variants = append(variants, f.Variant)
		}
	}
	return variants
}

// partsOf returns a row for each variant.
func (t *rowReader) partsOf(row *grid.Row, variants []string) []*grid.Row {
	if len(variants) == 0 || len(variants) == 1 && variants[0] == "" {
		return []*grid.Row{row}
	}
	var parts []*grid.Row
	for _, variant := range variants {
		part := *row
		part.Cells = slices.Clone(row.Cells)
		part.Label = meaning.VariantLabel(variant).With(row.Label)
		filled := false
		for i, f := range t.fields {
			if f.IsMetric() && f.Variant != variant || f.IsCount() && variant != "" {
				part.Cells[i] = ""
			}
			filled = filled || f.IsMetric() && !spelling.IsBlank(part.Cells[i])
		}
		if filled {
			parts = append(parts, &part)
		}
	}
	return parts
}
