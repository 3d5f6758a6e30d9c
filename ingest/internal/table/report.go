package table

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"perfdb/ingest/internal/grid"
	"perfdb/ingest/internal/meaning"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/few"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// An account gathers what there is to say of an input's tables, and says each thing once.
type account struct {
	texts  []string
	places map[string][]grid.Place
}

func (a *account) add(at grid.Place, text string) {
	if a.places[text] == nil {
		a.texts = append(a.texts, text)
	}
	a.places[text] = append(a.places[text], at)
}

// report says what became of each heading and each table.
func (r *Reader) report(read []*rowReader) {
	said := account{places: map[string][]grid.Place{}}
	for _, t := range read {
		for _, text := range t.describe() {
			said.add(t.source.Place, text)
		}
	}
	for _, skipped := range r.skipped {
		if !slices.Contains(r.printedLines, skipped.Line) {
			said.add(skipped.Place, "skipped, since "+reasonOf(skipped.reason))
		}
	}
	for _, text := range said.texts[:min(len(said.texts), maxReports)] {
		if len(r.printed) > 0 || len(read)+len(r.skipped) > 1 && read[0].source.Medium != grid.Objects {
			text = where(said.places[text]) + ": " + text
		}
		r.Reportf("%s", text)
	}
	if len(said.texts) > maxReports {
		r.Reportf("%d further notes on its tables are left out", len(said.texts)-maxReports)
	}
	if len(read) > 0 {
		r.adviseOnMap(read)
	}
}

const maxReports = 500

func reasonOf(err error) string {
	if errors.Is(err, errNoMetric) {
		return "no heading names a metric"
	}
	return strings.TrimPrefix(err.Error(), record.ErrUnknownFormat.Error()+": ")
}

func where(places []grid.Place) string {
	const most = 40
	var names []string
	for _, at := range places {
		if at.Sheet != "" {
			names = append(names, fmt.Sprintf("%d of sheet %q", at.Line, at.Sheet))
		} else {
			names = append(names, strconv.Itoa(at.Line))
		}
	}
	return english.PluralWord(len(names), "table at line", "tables at lines") + " " + series(names, most)
}

// series writes the first few items.
func series(items []string, most int) string {
	if len(items) > most+1 {
		return few.Of(items, most)
	}
	return english.WordSeries(items, "and")
}

func (t *rowReader) describe() []string {
	var texts []string
	if headings := t.describeHeadings(); headings != "" && !t.exported {
		texts = append(texts, headings)
	}
	if given := strings.Trim(t.titled.Text()+", "+t.told, ", "); given != "" {
		texts = append(texts, "its title gives "+given)
	}
	if t.numbers.Assumed != "" {
		texts = append(texts, fmt.Sprintf("read the comma in %s as grouping thousands; "+
			"--decimal comma reads it as a fraction", t.numbers.Assumed))
	}
	if t.lacksLoad() {
		texts = append(texts, "the load is unknown where no cell or title gives it; --concurrency or --rate does")
	}
	return append(texts, t.notes...)
}

// lacksLoad leaves out the rows that say "inf", and those that tell of their own source.
func (t *rowReader) lacksLoad() bool {
	if t.exported || t.options.HasLoad || t.has("source") {
		return false
	}
	return slices.ContainsFunc(t.entries, func(e entry) bool {
		for i, f := range t.fields {
			if (f.Column() == "concurrency" || f.Column() == "rate") && t.cellText(e.from.Cells, t.fields, i) != "" {
				return false
			}
		}
		return e.Concurrency == nil && e.Rate == nil
	})
}

func (t *rowReader) describeHeadings() string {
	const most = 12
	var read, own, flags, extra, empty, secrets []string
	for i, f := range t.fields {
		heading := fmt.Sprintf("%.60q", secret.Redact(f.Heading))
		switch {
		case slices.Contains(t.source.split, i): // its parts follow
		case f.Secret:
			secrets = append(secrets, heading)
		case f.Clock:
			read = append(read, heading+" as the time of day")
		case f.Labels:
			read = append(read, heading+" as the workload")
		case f.Column() == "":
			extra = append(extra, heading)
		case len(t.entries) > 0 && !t.gaveValue(f):
			empty = append(empty, heading)
		case f.Column() == "flags" && t.source.fields != nil:
			flags = append(flags, heading)
		case t.meaningOf(f) == strings.ToLower(f.Heading):
			own = append(own, f.Key.String())
		default:
			read = append(read, heading+" as "+t.meaningOf(f))
		}
	}
	if len(own)+len(empty) == len(t.fields) && t.source.Medium == grid.Objects {
		return ""
	}
	if len(flags) > 0 {
		read = append(read, series(flags, 3)+" as flags")
	}
	if len(own) > 0 {
		read = append(read, series(own, most)+english.PluralWord(len(own), " by its name", " by their names"))
	}
	text := "read " + strings.Join(read, ", ")
	if len(extra) > 0 {
		text += "; kept " + series(extra, most) + " in extra"
	}
	if len(empty) > 0 {
		text += "; stored no value from " + series(empty, most)
	}
	if len(secrets) > 0 {
		text += "; dropped " + series(secrets, most) + ", which holds secrets"
	}
	return text
}

// gaveValue reports whether some row has a value from a field's cells.
func (t *rowReader) gaveValue(f meaning.Field) bool {
	return f.Summed || f.Key.Column.Kind == schema.Map || slices.ContainsFunc(t.entries, func(e entry) bool {
		to := t.columnIn(&e, f)
		return to == "" || holds(&e, to) || holds(&e, f.Column()) || holds(&e, "mean_"+to) && !t.has("mean_"+to)
	})
}

func holds(e *entry, column string) bool {
	target := meaning.KeyOf(column).Column
	return target.Name != "" && target.Get(e.Result) != nil
}

// meaningOf names the columns that a field's cells went to.
func (t *rowReader) meaningOf(f meaning.Field) string {
	var columns []string
	for i := range t.entries {
		e := &t.entries[i]
		if f.Variant != "" && e.from.Cells[slices.IndexFunc(t.fields, f.IsSame)] == "" {
			continue
		}
		if to := cmp.Or(t.columnIn(e, f), "extra"); to != f.Column() && !t.has(to) {
			columns = append(columns, to)
		} else {
			columns = append(columns, f.Key.String())
		}
		columns = slices.Compact(slices.Sorted(slices.Values(columns)))
	}
	text := cmp.Or(strings.Join(columns, " or "), f.Key.String())
	switch {
	case f.Lengths:
		return "input_tokens and output_tokens"
	case f.Summed:
		return "the sum for " + text
	case len(columns) > 1:
		return text + " by the phase"
	case f.Variant != "" && !meaning.IsTest(f.Variant):
		text += fmt.Sprintf(" of %q", f.Variant)
	}
	if f.IsGuess() {
		text += " (a guess)"
	}
	return text
}

func (r *Reader) adviseOnMap(read []*rowReader) {
	unused := maps.Clone(r.options.mapped)
	open := false
	for _, t := range read {
		for _, f := range t.fields {
			delete(unused, spelling.Squeeze(f.Heading))
			unread := f.Column() == "" && !f.Stated && !f.Clock && !f.Labels && !f.Secret
			open = open || t.source.adjust == nil && (unread || f.IsGuess())
		}
	}
	if open {
		r.Notef("--map 'HEADING=COLUMN' gives a heading another column")
	}
	for _, squeezed := range slices.Sorted(maps.Keys(unused)) {
		r.Notef("--map names %q, which is no heading of a table that was read", unused[squeezed].Heading)
	}
}

// reportNearMisses names, beside a tool's output, the skipped tables that may hold other results.
func (r *Reader) reportNearMisses() {
	if len(r.printed) == 0 {
		return
	}
	r.skipped = slices.DeleteFunc(r.skipped, func(skipped skippedTable) bool {
		return errors.Is(skipped.reason, errNoMetric) || errors.Is(skipped.reason, errPercentiles)
	})
	r.report(nil)
}
