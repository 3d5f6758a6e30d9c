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

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// An account gathers what there is to say of an input's tables, and says each thing once.
type account struct {
	texts  []string
	places map[string][]place
}

func (a *account) add(at place, text string) {
	if a.places[text] == nil {
		a.texts = append(a.texts, text)
	}
	a.places[text] = append(a.places[text], at)
}

// report says what became of each heading and each table.
func (r *Reader) report(read []*rowReader) {
	said := account{places: map[string][]place{}}
	for _, t := range read {
		for _, text := range t.describe() {
			said.add(t.source.place, text)
		}
	}
	for _, skipped := range r.skipped {
		said.add(skipped.place, "skipped, since "+reasonOf(skipped.reason))
	}
	for _, text := range said.texts[:min(len(said.texts), maxReports)] {
		if len(r.printed) > 0 || len(read)+len(r.skipped) > 1 && read[0].source.medium != objects {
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

func where(places []place) string {
	const most = 40
	var names []string
	for _, at := range places {
		if at.sheet != "" {
			names = append(names, fmt.Sprintf("%d of sheet %q", at.line, at.sheet))
		} else {
			names = append(names, strconv.Itoa(at.line))
		}
	}
	return english.PluralWord(len(names), "table at line", "tables at lines") + " " + series(names, most)
}

// series writes the first few items.
func series(items []string, most int) string {
	if len(items) > most+1 {
		items = append(slices.Clip(items[:most]), fmt.Sprintf("%d more", len(items)-most))
	}
	return english.WordSeries(items, "and")
}

func (t *rowReader) describe() []string {
	var texts []string
	if headings := t.describeHeadings(); headings != "" && !t.exported {
		texts = append(texts, headings)
	}
	if given := strings.Trim(t.titled.text()+", "+t.told, ", "); given != "" {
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
			if (f.column() == "concurrency" || f.column() == "rate") && t.cellText(e.from.cells, t.fields, i) != "" {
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
		heading := fmt.Sprintf("%.60q", secret.Redact(f.heading))
		switch {
		case slices.Contains(t.source.split, i): // its parts follow
		case f.secret:
			secrets = append(secrets, heading)
		case f.clock:
			read = append(read, heading+" as the time of day")
		case f.labels:
			read = append(read, heading+" as the workload")
		case f.column() == "":
			extra = append(extra, heading)
		case len(t.entries) > 0 && !t.gaveValue(f):
			empty = append(empty, heading)
		case f.column() == "flags" && t.source.fields != nil:
			flags = append(flags, heading)
		case t.meaningOf(f) == strings.ToLower(f.heading):
			own = append(own, f.key.String())
		default:
			read = append(read, heading+" as "+t.meaningOf(f))
		}
	}
	if len(own)+len(empty) == len(t.fields) && t.source.medium == objects {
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
func (t *rowReader) gaveValue(f field) bool {
	return f.summed || f.key.Column.Kind == schema.Map || slices.ContainsFunc(t.entries, func(e entry) bool {
		to := t.columnIn(&e, f)
		return to == "" || keyOf(to).Column.Get(&e.Result) != nil || f.key.Column.Get(&e.Result) != nil
	})
}

// meaningOf names the columns that a field's cells went to.
func (t *rowReader) meaningOf(f field) string {
	var columns []string
	for i := range t.entries {
		e := &t.entries[i]
		if f.variant != "" && e.from.cells[slices.IndexFunc(t.fields, f.isSame)] == "" {
			continue
		}
		if to := cmp.Or(t.columnIn(e, f), "extra"); to != f.column() && !t.has(to) {
			columns = append(columns, to)
		} else {
			columns = append(columns, f.key.String())
		}
		columns = slices.Compact(slices.Sorted(slices.Values(columns)))
	}
	text := cmp.Or(strings.Join(columns, " or "), f.key.String())
	switch {
	case f.lengths:
		return "input_tokens and output_tokens"
	case f.summed:
		return "the sum for " + text
	case len(columns) > 1:
		return text + " by the phase"
	case f.variant != "" && !isTest(f.variant):
		text += fmt.Sprintf(" of %q", f.variant)
	}
	if f.isGuess() {
		text += " (a guess)"
	}
	return text
}

func (f field) isSame(other field) bool { return f.slot() == other.slot() }

func (f field) isGuess() bool { return f.doubt > vague || f.doubt > certain && f.isMetric() }

func (r *Reader) adviseOnMap(read []*rowReader) {
	unused := maps.Clone(r.options.mapped)
	open := false
	for _, t := range read {
		for _, f := range t.fields {
			delete(unused, spelling.Squeeze(f.heading))
			unread := f.column() == "" && !f.stated && !f.clock && !f.labels && !f.secret
			open = open || t.source.adjust == nil && (unread || f.isGuess())
		}
	}
	if open {
		r.Notef("--map 'HEADING=COLUMN' gives a heading another column")
	}
	for _, squeezed := range slices.Sorted(maps.Keys(unused)) {
		r.Notef("--map names %q, which is no heading of a table that was read", unused[squeezed].heading)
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
