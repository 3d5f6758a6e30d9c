package table

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

var summaryLabels = []string{"total", "totals", "sum", "average", "avg", "mean", "median", "grandtotal"}

func (t *rowReader) addRow(cells []string) error {
	typed := !t.exported && t != t.objects // by a person, perhaps
	for i, cell := range cells {
		kind := t.fields[i].key.Column.Kind
		if !t.exported && (kind == schema.Int || kind == schema.Float || kind == schema.Time) {
			cells[i] = spelling.Plain(cell)
		} else if typed {
			cells[i] = norm.NFC.String(strings.TrimSpace(spelling.WithoutColours(cell)))
		}
	}
	first := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
	if first < 0 || t.isHeader(cells) {
		return nil
	}
	if typed && slices.Contains(summaryLabels, spelling.Squeeze(cells[first])) {
		t.Notef("skipped the row %q, which sums up the others", cells[first])
		return nil
	}
	row, err := t.readRow(cells)
	if err != nil {
		return err
	}
	if isBare(&row) {
		t.Notef("skipped the row %.40q, which has no metric", secret.Redact(cells[first]))
		return nil
	}
	if !t.exported {
		row.Source = cmp.Or(row.Source, "table")
		record.Settle(&row)
	}
	return t.group(row)
}

// isBare reports whether a row tells of neither a measurement nor a failure.
func isBare(row *schema.Result) bool {
	return row.Status == "" && row.Throughput == (schema.Throughput{}) && row.Latency == (schema.Latency{}) &&
		record.ValueOr(row.Failed, 0) == 0 && record.ValueOr(row.Completed, 1) != 0
}

func (t *rowReader) isHeader(cells []string) bool {
	return slices.EqualFunc(cells, t.fields, func(cell string, f field) bool {
		return cell == "" || strings.EqualFold(cell, f.heading)
	})
}

func (t *rowReader) readRow(cells []string) (schema.Result, error) {
	row := t.base
	for _, pairs := range []*map[string]string{&row.Tags, &row.Flags, &row.Env, &row.Origins} {
		*pairs = maps.Clone(*pairs)
	}
	extra := map[string]any{}
	for i, f := range t.fields {
		text := t.cellText(cells, i)
		var err error
		switch {
		case text == "" || f.clock:
		case !t.exported && strings.ContainsRune(text, '\uFFFD'):
			err = record.OptionErrorf("is not valid text; give its encoding, as --encoding windows-1252")
		case f.secret:
		case f.column() == "":
			extra[f.heading] = t.extraValue(text)
		default:
			err = t.readCell(&row, f, text)
			if !t.exported && !slices.Contains(record.FirstColumns, f.column()) {
				extra[f.heading] = t.extraValue(text) // where it was before its column existed, so the id stays
			}
		}
		if errors.Is(err, spelling.ErrNotNumber) {
			err = record.OptionErrorf("%w; correct it, or give --map '%s=extra'", err, f.heading)
		}
		if err != nil {
			shown := secret.RedactPair(f.heading, text)
			return row, cellError{fmt.Errorf("%.40q under %q %w", shown, f.heading, err), i}
		}
	}
	if !t.exported {
		t.interpret(&row, extra)
	}
	if t.adjust != nil {
		t.adjust(&row)
	}
	mergeExtra(&row, extra)
	return row, nil
}

// cellText is empty for NULL, and joins a date to the time of day in another column.
func (t *rowReader) cellText(cells []string, i int) string {
	text, f := cells[i], t.fields[i]
	isName := f.column() == "name" && !strings.ContainsAny(text, "-—–/") // such as "none"
	if spelling.IsBlank(text) && !isName && (!t.exported || f.key.Column.Kind != schema.Text) {
		return ""
	}
	if f.column() == "started_at" {
		if clock := slices.IndexFunc(t.fields, func(f field) bool { return f.clock }); clock >= 0 {
			return strings.TrimSpace(text + " " + cells[clock])
		}
	}
	return text
}

// interpret moves the values whose meaning depends on the rest of their row.
func (t *rowReader) interpret(row *schema.Result, extra map[string]any) {
	loose := func(column string) bool {
		return slices.ContainsFunc(t.fields, func(f field) bool { return f.column() == column && !f.stated })
	}
	// In a phase of its own, the total over all requests counts that phase's tokens.
	switch phase := cmp.Or(row.Phase, t.options.Phase); {
	case phase == schema.PhaseDecode && loose("total_tok_s") && row.OutputTokS == nil:
		row.OutputTokS, row.TotalTokS = row.TotalTokS, nil
	case phase == schema.PhasePrefill && loose("total_tok_s") && row.InputTokS == nil:
		row.InputTokS, row.TotalTokS = row.TotalTokS, nil
	case phase == schema.PhasePrefill && loose("output_tok_s") && row.InputTokS == nil:
		row.InputTokS, row.OutputTokS = row.OutputTokS, nil
	}
	if loose("output_tokens") && row.OutputTokens != nil && row.OutputTokS != nil && row.DurationS != nil {
		all := *row.OutputTokS * *row.DurationS
		if record.ValueOr(row.Completed, 0) != 1 && math.Abs(float64(*row.OutputTokens)-all) < 0.02*all {
			extra["total_output_tokens"], row.OutputTokens = *row.OutputTokens, nil
		}
	}
	if row.OutputTokS == nil && row.GPUCount != nil {
		row.OutputTokS = record.Scaled(row.OutputTokSPerGPU, float64(*row.GPUCount))
	}
	maps.DeleteFunc(row.Tags, func(name, _ string) bool { return secret.IsName(name) })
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
