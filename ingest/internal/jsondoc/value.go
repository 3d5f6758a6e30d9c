// Package jsondoc reads JSON records from a stream of any size, and traces each value to its line.
package jsondoc

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/spelling"
)

// A Value is a JSON value, or the absence of one. Its methods take paths such as
// "successes.count", and use the first that is not null. A value of the wrong
// type reads as absent, and leaves an error on the document.
type Value struct {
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
	err       error
}

// Parse returns a record whose text starts on that line.
func Parse(text string, line int) *Value {
	return &Value{Result: gjson.Parse(text), document: &document{text: text, firstLine: line}}
}

// Line is where the value starts.
func (n *Value) Line() int {
	return n.document.firstLine + strings.Count(n.document.text[:min(n.Index, len(n.document.text))], "\n")
}

// Fail leaves an error on the value's record, at the value's line unless it has its own.
func (n *Value) Fail(err error) {
	if err == nil || n.document.err != nil {
		return
	}
	if _, located := errors.AsType[*record.LineError](err); !located {
		err = record.AtLine(n.Line(), err)
	}
	n.document.err = err
}

// Err is the first error that reading the value's record has met.
func (n *Value) Err() error { return n.document.err }

func (n *Value) split() {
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
func (n *Value) member(name string) *member {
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

func (n *Value) lookUp(path string, use bool) gjson.Result {
	if !n.IsObject() {
		return n.Result.Get(path)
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

// Has reports whether every path exists, if only as null.
func (n *Value) Has(paths ...string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool { return !n.lookUp(path, false).Exists() })
}

func (n *Value) find(paths []string) (found Value, path string) {
	found.document = n.document
	for _, candidate := range paths {
		if value := n.lookUp(candidate, true); value.Type != gjson.Null && path == "" {
			found.Result, path = value, candidate
		}
	}
	return found, path
}

// Get returns an absent value where no path exists.
func (n *Value) Get(paths ...string) *Value {
	found, _ := n.find(paths)
	return &found
}

// All yields an object's members by name, or an array's elements with no name.
func (n *Value) All() iter.Seq2[string, *Value] {
	return func(yield func(string, *Value) bool) {
		if n.Type == gjson.JSON {
			n.ForEach(func(key, value gjson.Result) bool {
				return yield(key.Str, &Value{Result: value, document: n.document})
			})
		}
	}
}

// Strings yields every string in the value, at any depth, the names of members apart.
func (n *Value) Strings() iter.Seq[string] {
	return func(yield func(string) bool) {
		decoder := jsontext.NewDecoder(strings.NewReader(n.Raw),
			jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		for {
			token, err := decoder.ReadToken()
			if err != nil { // the end, since the stream has checked the text
				return
			}
			container, length := decoder.StackIndex(decoder.StackDepth())
			isName := container == '{' && length%2 == 1
			if token.Kind() == '"' && !isName && !yield(token.String()) {
				return
			}
		}
	}
}

// Text is "" for an object or an array.
func (n *Value) Text(paths ...string) string {
	if value, _ := n.find(paths); value.Type != gjson.JSON {
		return strings.Clone(strings.TrimSpace(value.String())) // so that the document can be freed
	}
	return ""
}

// Number also reads one in quotes.
func (n *Value) Number(paths ...string) *float64 {
	value, path := n.find(paths)
	if path == "" || value.Type == gjson.String && spelling.IsBlank(value.Str) {
		return nil
	}
	x, err := value.Num, error(nil)
	if value.Type != gjson.Number {
		x, err = strconv.ParseFloat(value.Str, 64)
	}
	if err != nil {
		shown := secret.Redact(strings.Join(strings.Fields(value.Raw), " "))
		value.Fail(fmt.Errorf("%s is %.40s, not a number", path, shown))
		return nil
	}
	return record.Finite(x)
}

// Count is Number for a whole number of 0 or more.
func (n *Value) Count(paths ...string) *int {
	x := n.Number(paths...)
	if x != nil && (*x < 0 || *x > record.MaxCount) {
		value, path := n.find(paths)
		value.Fail(fmt.Errorf("%s is %s, not a count", path, value.Raw))
		return nil
	}
	return record.Rounded(x)
}

// Time reads Unix time or a date. One without a zone is taken as UTC.
func (n *Value) Time(paths ...string) time.Time {
	value := n.Get(paths...)
	if value.Type == gjson.Number {
		return record.UnixTime(value.Num)
	}
	if value.Str == "" {
		return time.Time{}
	}
	parsed, err := spelling.ParseDate(strings.TrimSpace(value.Str), n.document.dateOrder)
	if err != nil && !errors.Is(err, spelling.ErrNotDate) { // a user's own label may have replaced the date
		value.Fail(fmt.Errorf("%.40q %w", value.Str, err))
	}
	return parsed
}

// Rest returns the members that hold one value and that nothing has asked for.
func (n *Value) Rest() map[string]any {
	rest := map[string]any{}
	n.split()
	for _, m := range n.members {
		value := m.value()
		if !m.used && value.Type != gjson.JSON && value.Type != gjson.Null && !math.IsInf(value.Num, 0) {
			rest[m.name] = value.Value()
		}
	}
	return rest
}

// NumbersIn yields the numbers of a flat JSON array, without a Value for each.
func NumbersIn(array string) iter.Seq[float64] {
	return func(yield func(float64) bool) {
		for text := range strings.SplitSeq(strings.Trim(array, "[]"), ",") {
			if x, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && !yield(x) {
				return
			}
		}
	}
}
