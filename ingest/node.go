package ingest

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"perfdb/internal/text/secret"
)

// A node is a JSON value, or the absence of one. Its methods take paths such as
// "successes.count", and use the first that is not null. A value of the wrong
// type reads as absent, and leaves an error on the document.
type node struct {
	gjson.Result
	document *document
	members  []member // an object's, once one was asked for
}

type member struct {
	name, raw string
	index     int
	used      bool
}

type document struct {
	text      string
	firstLine int
	dateOrder string
	outer     *node // where text was cut from, if it was
	err       error
}

func newRecord(text string, line int) *node {
	return &node{Result: gjson.Parse(text), document: &document{text: text, firstLine: line}}
}

func (n *node) line() int {
	first := n.document.firstLine
	if n.document.outer != nil {
		first = n.document.outer.line()
	}
	return first + strings.Count(n.document.text[:min(n.Index, len(n.document.text))], "\n")
}

func (n *node) fail(err error) {
	if n.document.err == nil {
		n.document.err = atLine(n.line(), err)
	}
}

func (n *node) split() {
	if n.members != nil || !n.IsObject() {
		return
	}
	n.members = make([]member, 0, min(len(n.Raw)/32, 64))
	n.ForEach(func(name, value gjson.Result) bool {
		n.members = append(n.members, member{name: name.Str, raw: value.Raw, index: value.Index})
		return true
	})
}

// member finds the last of that name. Building a map would cost more than the few searches.
func (n *node) member(name string) *member {
	n.split()
	for i := len(n.members) - 1; i >= 0; i-- {
		if n.members[i].name == name {
			return &n.members[i]
		}
	}
	return nil
}

func (m *member) value() gjson.Result {
	value := gjson.Parse(m.raw)
	value.Index = m.index
	return value
}

func (n *node) lookUp(path string, use bool) gjson.Result {
	if !n.IsObject() {
		return n.Get(path)
	}
	name, rest, nested := strings.Cut(path, ".")
	found := n.member(name)
	switch {
	case found == nil:
		return gjson.Result{}
	case nested:
		return found.value().Get(rest)
	}
	found.used = found.used || use
	return found.value()
}

// has reports whether every path exists, if only as null.
func (n *node) has(paths ...string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool { return !n.lookUp(path, false).Exists() })
}

func (n *node) find(paths []string) (found node, path string) {
	found.document = n.document
	for _, candidate := range paths {
		if value := n.lookUp(candidate, true); value.Type != gjson.Null && path == "" {
			found.Result, path = value, candidate
		}
	}
	return found, path
}

func (n *node) get(paths ...string) *node {
	found, _ := n.find(paths)
	return &found
}

// all yields an object's members by name, or an array's elements with no name.
func (n *node) all() iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		if n.Type == gjson.JSON {
			n.ForEach(func(key, value gjson.Result) bool {
				return yield(key.Str, &node{Result: value, document: n.document})
			})
		}
	}
}

func (n *node) text(paths ...string) string {
	if value, _ := n.find(paths); value.Type != gjson.JSON {
		return strings.Clone(strings.TrimSpace(value.String())) // so that the document can be freed
	}
	return ""
}

func (n *node) number(paths ...string) *float64 {
	value, path := n.find(paths)
	if path == "" || value.Type == gjson.String && isBlank(value.Str) {
		return nil
	}
	x, err := value.Num, error(nil)
	if value.Type != gjson.Number {
		x, err = strconv.ParseFloat(value.Str, 64)
	}
	if err != nil {
		value.fail(fmt.Errorf("%s is %.40s, not a number", path, secret.Redact(strings.Join(strings.Fields(value.Raw), " "))))
		return nil
	}
	return finite(x)
}

func (n *node) count(paths ...string) *int {
	x := n.number(paths...)
	if x != nil && (*x < 0 || *x > maxCount) {
		value, path := n.find(paths)
		value.fail(fmt.Errorf("%s is %s, not a count", path, value.Raw))
		return nil
	}
	return rounded(x)
}

// time reads Unix time or a date. One without a zone is taken as UTC.
func (n *node) time(paths ...string) time.Time {
	value := n.get(paths...)
	if value.Type == gjson.Number {
		return unixTime(value.Num)
	}
	if value.Str == "" {
		return time.Time{}
	}
	parsed, err := parseDate(strings.TrimSpace(value.Str), n.document.dateOrder)
	if err != nil && !errors.Is(err, errNotDate) { // a user's own label may have replaced the date
		value.fail(fmt.Errorf("%.40q %w", value.Str, err))
	}
	return parsed
}

// rest returns the members that hold one value and that nothing has asked for.
func (n *node) rest() map[string]any {
	rest := map[string]any{}
	n.split()
	for _, m := range n.members {
		if value := m.value(); !m.used && value.Type != gjson.JSON && value.Type != gjson.Null && !math.IsInf(value.Num, 0) {
			rest[m.name] = value.Value()
		}
	}
	return rest
}

// stats reads a distribution whose keys follow pattern, as "%s_ttft_ms". Each
// value is multiplied by toMS.
func (n *node) stats(pattern string, toMS float64) stats {
	var found stats
	for i, spellings := range [...][]string{{"mean", "avg"}, {"median", "p50"}, {"p90"}, {"p95"}, {"p99"}} {
		paths := make([]string, len(spellings))
		for j, spelling := range spellings {
			paths[j] = strings.Replace(pattern, "%s", spelling, 1)
		}
		found[i] = scaled(n.number(paths...), toMS)
	}
	return found
}

// statsIn reads a distribution whose unit is its member of that name.
func (n *node) statsIn(unitKey string) stats {
	if !n.IsObject() {
		return stats{}
	}
	name := strings.TrimSuffix(n.text(unitKey), "/token")
	unit, ok := unitNamed(name)
	if !ok || unit.kind != kindTime {
		n.fail(fmt.Errorf("a latency's %s is %.20q, not a unit of time", unitKey, name))
		return stats{}
	}
	return n.stats("%s", unit.factor)
}

// numbersIn yields the numbers of a flat JSON array, without a node for each.
func numbersIn(array string) iter.Seq[float64] {
	return func(yield func(float64) bool) {
		for text := range strings.SplitSeq(strings.Trim(array, "[]"), ",") {
			if x, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && !yield(x) {
				return
			}
		}
	}
}
