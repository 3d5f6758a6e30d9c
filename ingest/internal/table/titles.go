package table

import (
	"slices"
	"strings"

	"perfdb/ingest/internal/grid"
	"perfdb/ingest/internal/meaning"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

var (
	aboutPrefill = lazy.MustCompile(`(?i)^(prefill|pp\d\d+|prompt (processing|reading|eval))`)
	notOnlyThat  = lazy.MustCompile(`(?i)decod|gen|cach|chunk|tg\d|disagg`)
)

// readTitles takes from the titles the load that the table has no column for. Under a
// title or beside a length that speaks of prefill alone, a bare speed is that of prompts.
func (t *rowReader) readTitles() {
	if t.source.adjust != nil {
		return
	}
	prefill := slices.ContainsFunc(t.fields, func(f meaning.Field) bool {
		return f.Column() == "input_tokens" && strings.HasPrefix(strings.ToLower(f.Heading), "prefill")
	})
	titles := append(slices.Clone(t.source.Titles), t.source.Caption)
	for _, title := range slices.Backward(titles) {
		found := meaning.ReadLabel(title)
		prefill = prefill || aboutPrefill.MatchString(found.Name) && !notOnlyThat.MatchString(title)
		t.titled = t.titled.With(meaning.Label{Load: found.Load})
	}
	given := schema.Result{Workload: t.titled.Load}
	for _, f := range t.fields {
		if slices.Contains(meaning.LoadColumns, f.Column()) || f.Lengths {
			_ = f.Key.Column.Set(&given, nil)
		}
	}
	t.titled.Load = given.Workload
	for i, f := range t.candidates {
		if prefill && f.IsBareSpeed() && !meaning.IsTest(f.Variant) && !t.has("input_tok_s") && !t.hasLabels() {
			t.candidates[i].Key, t.candidates[i].Later = meaning.KeyOf("input_tok_s"), true
			t.source.base.Phase = schema.PhasePrefill
		}
	}
	t.fields = meaning.Claim(t.candidates)
}

var aboutDecode = lazy.MustCompile(`(?i)^(decod|generat|(text|token) generation)`)

// readPrefillRows gives the phase to rows such as "Prefill, 8K" beside "Decode", under a bare speed.
func (t *rowReader) readPrefillRows(rows []grid.Row) {
	bare := slices.ContainsFunc(t.fields, meaning.Field.IsBareSpeed)
	if !bare || t.has("input_tok_s") || t.hasLabels() {
		return
	}
	for i := range t.firstMetric() {
		if !slices.ContainsFunc(t.source.Column(i), aboutDecode.MatchString) {
			continue
		}
		for j, row := range rows {
			if aboutPrefill.MatchString(spelling.Plain(row.Cells[i])) {
				rows[j].Label.Load.Phase = schema.PhasePrefill
			}
		}
	}
}

func (t *rowReader) hasLabels() bool {
	return slices.ContainsFunc(t.fields, func(f meaning.Field) bool { return f.Labels || f.Column() == "phase" })
}

// learnFromTitle reads a table whose title names the metric, as "Mean TTFT (ms)", and whose
// last columns name what was measured. The title or the cells must give the unit.
func (r *Reader) learnFromTitle(source *table, fields []meaning.Field) {
	if slices.ContainsFunc(fields, meaning.Field.IsMetric) {
		return
	}
	first := len(fields)
	for first > 1 && namesVariant(fields[first-1], source.Column(first-1)) {
		first--
	}
	title, caption, _ := strings.Cut(source.WordsAbove(), "\n")
	for _, text := range []string{caption, title} {
		text = meaning.ReadLabel(text).Name
		metric := r.glossary.FieldFor(text)
		if !metric.IsMetric() || len(fields)-first < 2 {
			continue
		}
		kind := meaning.UnitIn(metric.Column()).Kind
		for i := first; i < len(fields); i++ {
			cell, _ := spelling.ParseQuantity(source.Column(i)[0])
			if cell.Unit.Kind == kind || cell.Unit.Kind == "" && slices.Contains(unitsIn(text), kind) {
				fields[i] = r.glossary.UnderTitle(text, fields[i].Heading)
			}
		}
		return
	}
}

// namesVariant reports whether a column of figures has a heading that says nothing of their kind.
func namesVariant(f meaning.Field, cells []string) bool {
	if f.Column() != "" || f.Mapped || meaning.IsTest(f.Heading) || len(cells) == 0 {
		return false
	}
	isSetting := strings.Contains(f.Heading, "_") || unitsIn(f.Heading) != nil
	return meaning.IsDerived(f.Heading) || meaning.IsSize(f.Heading) || !isSetting && holdsFigures(cells)
}

// unitsIn returns the kinds of the units among some words.
func unitsIn(text string) (kinds []string) {
	for _, word := range spelling.Words(text) {
		if unit, ok := spelling.Units[word]; ok {
			kinds = append(kinds, unit.Kind)
		}
	}
	return kinds
}
