package tool

import (
	"cmp"
	"fmt"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
)

// labels are the "label: value" lines of one printed result, by label in lower case.
type labels map[string]labelled

type labelled struct {
	value string
	line  int
}

// read keeps the first value of each label that pattern finds, and returns the label.
func (l labels) read(pattern *lazy.Regexp, number int, text string) string {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	label := strings.ToLower(match[1])
	if _, known := l[label]; !known {
		l[label] = labelled{strings.Clone(match[2]), number}
	}
	return label
}

// A labelReader reads labels as numbers, and keeps its first error.
type labelReader struct {
	labels labels
	used   map[string]bool
	err    error
}

// Text returns the first of the labels' values.
func (r *labelReader) Text(labels ...string) (first string) {
	if r.used == nil {
		r.used = map[string]bool{}
	}
	for _, label := range labels {
		r.used[label] = true
		first = cmp.Or(first, r.labels[label].value)
	}
	return first
}

// Number returns the first of the labels' values that is a number.
func (r *labelReader) Number(labels ...string) (first *float64) {
	for _, label := range labels {
		text := r.Text(label)
		if placeholder.MatchString(text) {
			continue
		}
		x, ok := printedNumber(text)
		if !ok && r.err == nil {
			r.err = record.AtLine(r.labels[label].line, fmt.Errorf("%s is %.40q, not a number", label, text))
		}
		if ok && first == nil {
			first = &x
		}
	}
	return first
}

// printedNumber allows for grouped thousands and decimal commas. No tool prints
// three decimals after a comma, so 1,030 is whole.
func printedNumber(text string) (float64, bool) {
	q, ok := spelling.ParseQuantity(text)
	if !ok || q.Multiplier != "" {
		return 0, false
	}
	x, err := (&spelling.NumberStyle{Decimal: spelling.DecimalPoint}).Value(q, false)
	return x, err == nil && x >= 0
}

// Rest returns the numbers that nothing has asked for.
func (r *labelReader) Rest() map[string]any {
	rest := map[string]any{}
	for label, found := range r.labels {
		if x, ok := printedNumber(found.value); ok && !r.used[label] {
			rest[label] = x
		}
	}
	return rest
}

func cutShort(last, opened int) error {
	return record.AtLine(last, fmt.Errorf("the file ends inside the result that starts on line %d; "+
		"it was cut short, or is still being written", opened))
}

// containsFold reports whether text holds marker, which is in lower case, in
// any letter case. It runs on every line of a log, so it does not allocate.
func containsFold(text, marker string) bool {
	for i := 0; i+len(marker) <= len(text); i++ {
		if text[i]|0x20 == marker[0] && strings.EqualFold(text[i:i+len(marker)], marker) {
			return true
		}
	}
	return false
}
