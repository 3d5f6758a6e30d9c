package load

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A Cause is one way in which requests failed.
type Cause struct {
	Text  string // of the first
	Count int
}

// Causes counts failures by their cause. Past a bound, new causes are not counted.
type Causes struct{ byKind map[string]Cause }

const mostCauses = 64

// Errors that differ only in an id or a number after their first colon have one cause.
var particulars = regexp.MustCompile(`[\w-]*\d[\w-]*`)

func (c *Causes) add(text string) {
	head, rest, _ := strings.Cut(text, ":")
	kind := head + particulars.ReplaceAllLiteralString(rest, "#")
	cause, known := c.byKind[kind]
	if !known && len(c.byKind) == mostCauses {
		return
	}
	if c.byKind == nil {
		c.byKind = map[string]Cause{}
	}
	c.byKind[kind] = Cause{Text: cmp.Or(cause.Text, text), Count: cause.Count + 1}
}

// Sorted puts the commonest first.
func (c *Causes) Sorted() []Cause {
	return slices.SortedFunc(maps.Values(c.byKind), func(a, b Cause) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Text, b.Text))
	})
}
