package ingest

import (
	"fmt"
	"regexp"
	"strings"
)

// labels are the "label: value" lines of one printed result, by label in lower case.
type labels map[string]labelled

type labelled struct {
	value string
	line  int
}

// read keeps the first value of each label that pattern finds, and returns the label.
func (l labels) read(pattern *regexp.Regexp, number int, text string) string {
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

func (r *labelReader) text(label string) string {
	if r.used == nil {
		r.used = map[string]bool{}
	}
	r.used[label] = true
	return r.labels[label].value
}

// number returns the first of the labels' values that is a number.
func (r *labelReader) number(labels ...string) (first *float64) {
	for _, label := range labels {
		text := r.text(label)
		if placeholder.MatchString(text) {
			continue
		}
		x, ok := printedNumber(text)
		if !ok && r.err == nil {
			r.err = atLine(r.labels[label].line, fmt.Errorf("%s is %.40q, not a number", label, text))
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
	q, ok := parseQuantity(text)
	if !ok || q.multiplier != "" {
		return 0, false
	}
	x, err := (&numberStyle{decimal: decimalPoint}).value(q, false)
	return x, err == nil && x >= 0
}

// rest returns the numbers that nothing has asked for.
func (r *labelReader) rest() map[string]any {
	rest := map[string]any{}
	for label, found := range r.labels {
		if x, ok := printedNumber(found.value); ok && !r.used[label] {
			rest[label] = x
		}
	}
	return rest
}
