package table

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"perfdb/ingest/internal/grid"
	"perfdb/ingest/internal/meaning"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// An entry is what was read from a row.
type entry struct {
	*schema.Result
	from *grid.Row
	odd  []cellError // cells that could not be read, and are in extra
}

// A cellError knows its column, which in a turned table is a line of its own.
type cellError struct {
	error
	column int
}

func (e cellError) Unwrap() error { return e.error }

// readRow reads the cells under fields. Those that cannot be read go to extra.
func (t *rowReader) readRow(into *schema.Result, from *grid.Row, fields []meaning.Field) entry {
	*into = t.source.base
	e := entry{Result: into, from: from}
	for _, pairs := range []*map[string]string{&e.Tags, &e.Flags, &e.Env, &e.Origins, &e.Options} {
		*pairs = maps.Clone(*pairs)
	}
	extra := map[string]any{}
	for i, f := range fields {
		text := t.cellText(from.Cells, fields, i)
		var err error
		switch {
		case text == "" || f.Clock:
		case !t.exported && strings.ContainsRune(text, '\uFFFD'):
			err = errEncoding
		case f.Secret:
		case f.Column() == "":
			extra[f.Heading] = t.extraValue(text)
		default:
			err = t.readCell(e.Result, f, text)
			// Where a column is newer than ids are, they were made with its cells in extra.
			if err != nil || f.Summed || !t.exported && !slices.Contains(record.FirstColumns, f.Column()) {
				extra[f.ExtraKey()] = t.extraValue(text)
			}
		}
		if err != nil {
			shown := secret.RedactPair(f.Heading, text)
			e.odd = append(e.odd, cellError{fmt.Errorf("%.40q under %q %w", shown, f.Heading, err), i})
		}
	}
	if !t.exported {
		from.Label.Apply(e.Result)
		t.interpret(&e, fields, extra)
	}
	if t.source.adjust != nil {
		t.source.adjust(e.Result)
	}
	mergeExtra(e.Result, extra)
	return e
}

var errEncoding = record.OptionErrorf("is not valid text; give its encoding, as --encoding windows-1252")

// cellText is empty for NULL, and joins a date to the time of day in another column.
func (t *rowReader) cellText(cells []string, fields []meaning.Field, i int) string {
	text, f := cells[i], fields[i]
	switch kind := f.Key.Column.Kind; {
	case t.exported:
	case kind == schema.Int || kind == schema.Float || kind == schema.Time:
		text = spelling.Figure(text)
	case t.source.Medium != grid.Objects:
		text = norm.NFC.String(strings.TrimSpace(spelling.WithoutColours(text)))
	}
	isName := f.Column() == "name" && !strings.ContainsAny(text, "-—–/") // such as "none"
	if spelling.IsBlank(text) && !isName && (!t.exported || f.Key.Column.Kind != schema.Text) {
		return ""
	}
	if f.Column() == "started_at" {
		if clock := slices.IndexFunc(fields, func(f meaning.Field) bool { return f.Clock }); clock >= 0 {
			return strings.TrimSpace(text + " " + strings.TrimSpace(cells[clock]))
		}
	}
	return text
}

// interpret moves the values whose meaning depends on the rest of their row.
func (t *rowReader) interpret(e *entry, fields []meaning.Field, extra map[string]any) {
	for _, f := range fields {
		if f.Summed {
			divideSum(e, f)
		}
		if to := t.columnIn(e, f); to != f.Column() {
			move(e.Result, f, to, extra)
		}
	}
	if e.OutputTokS == nil && e.GPUCount != nil {
		e.OutputTokS = record.Scaled(e.OutputTokSPerGPU, float64(*e.GPUCount))
	}
	maps.DeleteFunc(e.Tags, func(name, _ string) bool { return secret.IsName(name) })
}

// columnIn returns a speed's column in a row. In a phase of its own, the total over all
// requests counts that phase's tokens.
func (t *rowReader) columnIn(e *entry, f meaning.Field) string {
	switch phase := cmp.Or(e.Phase, t.options.Phase); {
	case f.Stated:
	case phase == schema.PhaseDecode && f.Column() == "total_tok_s":
		return "output_tok_s"
	case phase == schema.PhasePrefill && (f.Column() == "total_tok_s" || f.Column() == "output_tok_s"):
		return "input_tok_s"
	case e.from.Label.Mixed && f.Column() == "output_tok_s":
		return "total_tok_s"
	case e.from.Label.Load.Phase == schema.PhasePrefill && f.Column() == "user_tok_s":
		return ""
	}
	return f.Column()
}

// move takes a value to another column if that is free, or to extra for no column.
func move(row *schema.Result, f meaning.Field, to string, extra map[string]any) {
	value := f.Key.Column.Get(row)
	switch {
	case value == nil || to != "" && meaning.KeyOf(to).Column.Get(row) != nil:
		return
	case to == "":
		extra[f.Heading] = value
	default:
		_ = meaning.KeyOf(to).Column.Set(row, value) // all speeds are of one kind
	}
	_ = f.Key.Column.Set(row, nil)
}

func divideSum(e *entry, f meaning.Field) {
	var mean any
	if sum, ok := f.Key.Column.Get(e.Result).(float64); ok && record.ValueOr(e.Completed, 0) > 0 {
		mean = sum / float64(*e.Completed)
	}
	_ = f.Key.Column.Set(e.Result, mean) // the column holds numbers
}

// isBare reports whether a row tells of neither a measurement nor a failure.
func isBare(row *schema.Result) bool {
	return row.Status == "" && row.Throughput == (schema.Throughput{}) && row.Latency == (schema.Latency{}) &&
		record.ValueOr(row.Failed, 0) == 0 && record.ValueOr(row.Completed, 1) != 0
}

// withWayOut adds the option that keeps a column's cells as they are.
func (t *rowReader) withWayOut(odd cellError) error {
	if errors.Is(odd, record.ErrNeedsOption) || t.exported {
		return odd
	}
	const advice = "%w; correct it, or give --map '%s=extra'"
	if errors.Is(odd, spelling.ErrNotNumber) { // its column may well be something else
		return record.OptionErrorf(advice, odd, t.fields[odd.column].Heading)
	}
	return fmt.Errorf(advice, odd, t.fields[odd.column].Heading)
}

// mergeExtra adds values to what a column named extra held.
func mergeExtra(row *schema.Result, values map[string]any) {
	if len(values) == 0 && (row.Extra == "" || json.Valid([]byte(row.Extra))) {
		return
	}
	if row.Extra != "" && (!strings.HasPrefix(row.Extra, "{") || json.Unmarshal([]byte(row.Extra), &values) != nil) {
		values["extra"] = row.Extra
	}
	row.Extra = record.ExtraOf(values)
}
