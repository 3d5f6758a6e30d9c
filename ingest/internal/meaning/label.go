package meaning

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// A Label is what a title or a heading says of some rows: their load, and the other words.
type Label struct {
	Load  schema.Workload
	Name  string
	Alone bool // there was one request at a time, unless something says otherwise
	Mixed bool // the speed counts the prompt's tokens with the output
}

// Apply fills what a row lacks, and adds to its name.
func (l Label) Apply(row *schema.Result) {
	if l.Load.Phase == schema.PhasePrefill && l.Load.InputTokens != nil && row.InputTokens != nil {
		if *row.InputTokens > 0 && *row.InputTokens != *l.Load.InputTokens {
			row.Options = record.With(row.Options, "depth", strconv.Itoa(*row.InputTokens))
		}
		row.InputTokens = nil
	}
	row.Workload = Label{Load: row.Workload}.With(l).Load
	if l.Name != "" {
		row.Name = strings.TrimSpace(row.Name + " " + l.Name)
	}
}

// With adds what a wider label says.
func (l Label) With(wider Label) Label {
	own, other := &l.Load, wider.Load
	own.Phase = cmp.Or(own.Phase, other.Phase)
	own.InputTokens = cmp.Or(own.InputTokens, other.InputTokens)
	own.OutputTokens = cmp.Or(own.OutputTokens, other.OutputTokens)
	own.Concurrency = cmp.Or(own.Concurrency, other.Concurrency)
	own.Rate = cmp.Or(own.Rate, other.Rate)
	for name, value := range other.Options {
		own.Options = record.With(own.Options, name, value)
	}
	l.Name = strings.TrimSpace(wider.Name + " " + l.Name)
	l.Alone = l.Alone || wider.Alone
	l.Mixed = l.Mixed || wider.Mixed
	return l
}

// LoadColumns are the columns that a title can give.
var LoadColumns = []string{"input_tokens", "output_tokens", "concurrency", "rate"}

// Text writes the load, as "concurrency 8, rate 2".
func (l Label) Text() string {
	var parts []string
	for _, column := range LoadColumns {
		if value := KeyOf(column).Column.Get(&schema.Result{Workload: l.Load}); value != nil {
			parts = append(parts, fmt.Sprint(column, " ", value))
		}
	}
	return strings.Join(parts, ", ")
}

const (
	count  = `(\d{1,3}(?:,\d{3})+|\d+)`
	size   = `(\d{1,3}(?:,\d{3})+|\d+ ?[kK]|\d{2,})`
	figure = `(\d+(?:\.\d+)?)`
	equals = `\s*(?:[=:_-]|of)?\s*`
)

// The ways in which a title gives the load. Each group of a pattern is one of its columns.
var loadPhrases = []struct {
	pattern *lazy.Regexp
	columns []string
}{
	{phrase(`(?:isl ?/ ?osl|in(?:put)? ?/ ?out(?:put)?)` + equals + size + ` ?/ ?` + size), LoadColumns[:2]},
	{phrase(`(?:isl|(?:input|prompt)(?:[ _-](?:len|length|tokens))?)` + equals + size + `(?: tokens)?`),
		LoadColumns[:1]},
	{phrase(`(?:osl|output(?:[ _-](?:len|length|tokens))?)` + equals + size + `(?: tokens)?`), LoadColumns[1:2]},
	{phrase(size + `(?:[ -]tokens?)?[ -](?:isl|in|input|prompt tokens)(?: tokens)?`), LoadColumns[:1]},
	{phrase(size + `(?:[ -]tokens?)?[ -](?:osl|out|output)(?: tokens)?`), LoadColumns[1:2]},
	{phrase(`(?:(?:max[ _-])?(?:concurrency|conc)` + equals + `|c ?= ?|(?-i:c))` + count), LoadColumns[2:3]},
	{phrase(count + ` (?:concurrent(?: users| requests| streams)?|users?|streams?|clients?)`), LoadColumns[2:3]},
	{phrase(`(?:(?:request|arrival|offered)[ _-]rate|^rate|qps|rps)` + equals + figure + `(?: ?(?:req/s|rps|qps))?`),
		LoadColumns[3:]},
	{phrase(`(?:rate ?= ?)` + figure + `(?: ?(?:req/s|rps|qps))?`), LoadColumns[3:]},
	{phrase(figure + ` ?(?:req/s|rps|qps)`), LoadColumns[3:]},
}

func phrase(pattern string) *lazy.Regexp { return lazy.MustCompile(`(?i)\b` + pattern + `\b`) }

var (
	// A number beside these is one of a list or a range, or no count.
	listAfter = lazy.MustCompile(`^(\s*([/–→…-]|to|vs\.?|and|or|\.\.+)\s*\d+(\s*([^\s\pL-]|$)|\s+(and|or)\b)|` +
		`,\s*\d+\s*([,).]|$)|\.\w|\s*[%+×])`)
	listBefore = lazy.MustCompile(`(\d[kK]?\s*([/–→…-]|to|vs\.?|and|or)|\d,|\d\.|up to|[<>≤≥])\s*$`)
	numbering  = lazy.MustCompile(`^\d+(\.\d+)*[.)] `)
	// A Name with these would be read as a filter.
	notInName = lazy.MustCompile(`[=,<>]|\(\W*\)|[^\pL\pN\pP+×~ ]`)
	lastWords = lazy.MustCompile(` (\([^)]*|\S*)$`)
	spaces    = lazy.MustCompile(`\s+`)
)

// ReadLabel takes the load out of some words. A column with two values gets none.
func ReadLabel(text string) Label {
	text = spelling.Plain(text)
	var row schema.Result
	var rest strings.Builder
	twice := map[string]bool{}
	for at := 0; ; {
		match, columns := nextLoad(text[at:])
		if match == nil {
			rest.WriteString(text[at:])
			break
		}
		start, end := at+match[0], at+match[1]
		numberFirst, numberLast := match[2] == match[0], match[len(match)-1] == match[1]
		if numberLast && listAfter.MatchString(text[end:]) || numberFirst && listBefore.MatchString(text[at:start]) {
			rest.WriteString(text[at:end])
			at = end
			continue
		}
		for i, column := range columns {
			target := KeyOf(column).Column
			earlier := target.Get(&row)
			_ = target.Set(&row, loadIn(text[at+match[2+2*i]:at+match[3+2*i]], target.Kind)) // it is of that kind
			twice[column] = twice[column] || earlier != nil && earlier != target.Get(&row)
		}
		rest.WriteString(text[at:start])
		at = end
	}
	for column, unsure := range twice {
		if unsure {
			_ = KeyOf(column).Column.Set(&row, nil)
		}
	}
	return Label{Load: row.Workload, Name: NameOf(rest.String())}
}

// loadIn reads a number in which K is 1,024. It returns nil for one that is too large.
func loadIn(text string, kind schema.Kind) any {
	digits, thousands := strings.CutSuffix(strings.ToLower(text), "k")
	x, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(digits), ",", ""), 64)
	if thousands {
		x *= 1024
	}
	switch {
	case err != nil || x > record.MaxCount:
		return nil
	case kind == schema.Int:
		return int64(x)
	}
	return x
}

func nextLoad(text string) (first []int, columns []string) {
	for _, p := range loadPhrases {
		match := p.pattern.FindStringSubmatchIndex(text)
		if match != nil && (first == nil || match[0] < first[0]) {
			first, columns = match, p.columns
		}
	}
	return first, columns
}

// NameOf makes words fit to name a run.
func NameOf(text string) string {
	const longest = 60
	text = notInName.ReplaceAllString(numbering.ReplaceAllString(secret.Redact(text), ""), " ")
	text = spaces.ReplaceAllString(notInName.ReplaceAllString(text, " "), " ")
	if cut := fmt.Sprintf("%.*s", longest, text); cut != text {
		text = lastWords.ReplaceAllString(cut, "")
	}
	text = strings.Trim(text, " :;.-–—/@·#")
	if spelling.Squeeze(text) == "" {
		return ""
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "( ", "("), " )", ")")
}
