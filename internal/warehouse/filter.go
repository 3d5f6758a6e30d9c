package warehouse

import (
	"strings"

	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

// A Term is one part of a filter, as "gpu=H200" or "started_at<2026-01-01".
type Term struct {
	Key      string // as it was written
	Operator string // =, <, <=, > or >=
	Value    string
}

// String writes the term as a filter of its own.
func (t Term) String() string { return t.Key + t.Operator + t.Value }

var (
	operator = lazy.MustCompile(`[<>]=?|=`)
	// A comma ends a term only before the next key, so a value may hold commas.
	nextTerm = lazy.MustCompile(`,\s*([\w.-]+)\s*([<>=])`)
)

// IsFilter reports whether a REF has the form of a filter. NAME/n=256 is a name.
func IsFilter(ref string) bool {
	at := operator.FindStringIndex(ref)
	return at != nil && !strings.ContainsAny(ref[:at[0]], "/*")
}

// Terms splits a filter. It is nil for any other REF.
func Terms(ref string) []Term {
	if !IsFilter(ref) {
		return nil
	}
	var terms []Term
	start := 0
	for _, next := range nextTerm.FindAllStringSubmatchIndex(ref, -1) {
		_, err := schema.ParseKey(ref[next[2]:next[3]])
		isInValue := err != nil && ref[next[4]] != '='
		if !isInValue && operator.MatchString(ref[start:next[0]]) {
			terms = append(terms, parseTerm(ref[start:next[0]]))
			start = next[0] + len(",")
		}
	}
	return append(terms, parseTerm(ref[start:]))
}

func parseTerm(text string) Term {
	at := operator.FindStringIndex(text)
	return Term{
		Key:      strings.TrimSpace(text[:at[0]]),
		Operator: text[at[0]:at[1]],
		Value:    strings.TrimSpace(text[at[1]:]),
	}
}
