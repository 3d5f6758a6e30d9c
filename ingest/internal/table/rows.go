package table

import (
	"cmp"
	"slices"
	"strings"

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
func (t *rowReader) measuredRows() []tableRow {
	if t.source.medium == objects {
		return t.source.rows
	}
	var rows []tableRow
	var summaries []string
	var group label
	grouped := false
	metric := t.firstMetric()
	figures := map[string]bool{} // under that metric, so far
	for _, row := range t.source.rows {
		figure := spelling.Figure(row.cells[metric])
		first := slices.IndexFunc(row.cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
		switch {
		case first < 0 || t.isHeader(row.cells):
		case t.startsGroup(row, first, grouped || rows == nil):
			group, grouped = readLabel(row.cells[first]), true
		case row.text:
			t.notef("line %d: skipped a line of text", row.line)
		case isSummary(row.cells[first], figures[figure]):
			summaries = append(summaries, rowName(row))
			leaveOut(t.input, row, t.numbers)
		default:
			row.label = row.label.with(group)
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
	return slices.EqualFunc(cells, t.fields, func(cell string, f field) bool {
		cell = spelling.Plain(cell)
		return cell == "" || strings.EqualFold(cell, f.heading)
	})
}

// startsGroup reports whether a row is a title within its table. Under a heading such as
// Name it could be a run without results, unless the table starts with such a row.
func (t *rowReader) startsGroup(row tableRow, first int, expected bool) bool {
	if first > 0 || len(row.cells) < 2 || strings.TrimSpace(strings.Join(row.cells[1:], "")) != "" {
		return false
	}
	last := row.line == t.source.rows[len(t.source.rows)-1].line
	kind := t.fields[0].key.Column.Kind
	numeric := t.fields[0].column() != "" && (kind == schema.Int || kind == schema.Float)
	return !last && !spelling.IsQuantity(row.cells[0]) && (numeric || expected && t.source.medium == prose)
}

func isSummary(name string, repeatsFigure bool) bool {
	name = spelling.Squeeze(name)
	return slices.Contains(summaryLabels, name) || repeatsFigure && slices.Contains(extremeLabels, name)
}

// fillMerged repeats a cell in the empty ones below it, in the columns before the metrics.
// Only a column that never writes a value twice in a row is taken for merged.
func (t *rowReader) fillMerged(rows []tableRow) {
	for i := range max(0, t.firstMetric()-1) {
		if t.fields[i].secret || !t.isMerged(rows, i) {
			continue
		}
		for j := 1; j < len(rows); j++ {
			if isEmpty(rows[j].cells[i]) && slices.Equal(rows[j].cells[:i], rows[j-1].cells[:i]) {
				rows[j].cells[i] = rows[j-1].cells[i]
				t.notef("an empty cell under %q was read as the one above it", secret.Redact(t.fields[i].heading))
			}
		}
	}
}

func isEmpty(cell string) bool { return strings.TrimSpace(cell) == "" }

func (t *rowReader) isMerged(rows []tableRow, i int) bool {
	f := t.fields[i]
	// An empty limit on the load means that there is none.
	limit := f.column() == "rate" || f.column() == "concurrency" && t.has("rate")
	// After the first column, an empty cell in a script's file more often means "not set".
	mayBe := i == 0 || t.source.medium == prose || f.column() == "name" || strings.HasSuffix(f.column(), "put_tokens")
	if limit || !mayBe || len(rows) == 0 || isEmpty(rows[0].cells[i]) {
		return false
	}
	above := rows[0].cells[i]
	for j := 1; j < len(rows); j++ {
		cell := rows[j].cells[i]
		if cell == above && slices.Equal(rows[j].cells[:i], rows[j-1].cells[:i]) {
			return false
		}
		above = cmp.Or(strings.TrimSpace(cell), above)
	}
	return true
}

// variantsOf returns a row for each variant of its metrics, such as "before" and "after".
func (t *rowReader) variantsOf(row tableRow) []tableRow {
	var variants []string
	for _, f := range t.fields {
		if f.isMetric() && !slices.Contains(variants, f.variant) {
			variants = append(variants, f.variant)
		}
	}
	if len(variants) == 0 || len(variants) == 1 && variants[0] == "" {
		return []tableRow{row}
	}
	var parts []tableRow
	for _, variant := range variants {
		part := row
		part.cells = slices.Clone(row.cells)
		part.label = variantLabel(variant).with(row.label)
		filled := false
		for i, f := range t.fields {
			if f.isMetric() && f.variant != variant || f.isCount() && variant != "" {
				part.cells[i] = ""
			}
			filled = filled || f.isMetric() && !spelling.IsBlank(part.cells[i])
		}
		if filled {
			parts = append(parts, part)
		}
	}
	return parts
}

func variantLabel(variant string) label {
	name := testWithin.FindString(variant)
	test, _ := readTest(name)
	return test.with(readLabel(strings.Replace(variant, name, "", 1)))
}
