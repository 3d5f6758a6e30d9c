package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// A label is what a title or a heading says of some rows: their load, and the other words.
type label struct {
	load  schema.Workload
	name  string
	alone bool // there was one request at a time, unless something says otherwise
	mixed bool // the speed counts the prompt's tokens with the output
}

// apply fills what a row lacks, and adds to its name.
func (l label) apply(row *schema.Result) {
	if l.load.Phase == schema.PhasePrefill && l.load.InputTokens != nil && row.InputTokens != nil {
		if *row.InputTokens > 0 && *row.InputTokens != *l.load.InputTokens {
			row.Options = record.With(row.Options, "depth", strconv.Itoa(*row.InputTokens))
		}
		row.InputTokens = nil
	}
	row.Workload = label{load: row.Workload}.with(l).load
	if l.name != "" {
		row.Name = strings.TrimSpace(row.Name + " " + l.name)
	}
}

// with adds what a wider label says.
func (l label) with(wider label) label {
	own, other := &l.load, wider.load
	own.Phase = cmp.Or(own.Phase, other.Phase)
	own.InputTokens = cmp.Or(own.InputTokens, other.InputTokens)
	own.OutputTokens = cmp.Or(own.OutputTokens, other.OutputTokens)
	own.Concurrency = cmp.Or(own.Concurrency, other.Concurrency)
	own.Rate = cmp.Or(own.Rate, other.Rate)
	for name, value := range other.Options {
		own.Options = record.With(own.Options, name, value)
	}
	l.name = strings.TrimSpace(wider.name + " " + l.name)
	l.alone = l.alone || wider.alone
	l.mixed = l.mixed || wider.mixed
	return l
}

var loadColumns = []string{"input_tokens", "output_tokens", "concurrency", "rate"}

// text writes the load, as "concurrency 8, rate 2".
func (l label) text() string {
	var parts []string
	for _, column := range loadColumns {
		if value := keyOf(column).Column.Get(&schema.Result{Workload: l.load}); value != nil {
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
	pattern *regexp.Regexp
	columns []string
}{
	{phrase(`(?:isl ?/ ?osl|in(?:put)? ?/ ?out(?:put)?)` + equals + size + ` ?/ ?` + size), loadColumns[:2]},
	{phrase(`(?:isl|(?:input|prompt)(?:[ _-](?:len|length|tokens))?)` + equals + size + `(?: tokens)?`), loadColumns[:1]},
	{phrase(`(?:osl|output(?:[ _-](?:len|length|tokens))?)` + equals + size + `(?: tokens)?`), loadColumns[1:2]},
	{phrase(size + `(?:[ -]tokens?)?[ -](?:isl|in|input|prompt tokens)(?: tokens)?`), loadColumns[:1]},
	{phrase(size + `(?:[ -]tokens?)?[ -](?:osl|out|output)(?: tokens)?`), loadColumns[1:2]},
	{phrase(`(?:(?:max[ _-])?(?:concurrency|conc)` + equals + `|c ?= ?|(?-i:c))` + count), loadColumns[2:3]},
	{phrase(count + ` (?:concurrent(?: users| requests| streams)?|users?|streams?|clients?)`), loadColumns[2:3]},
	{phrase(`(?:(?:request|arrival|offered)[ _-]rate|^rate|qps|rps)` + equals + figure + `(?: ?(?:req/s|rps|qps))?`),
		loadColumns[3:]},
	{phrase(`(?:rate ?= ?)` + figure + `(?: ?(?:req/s|rps|qps))?`), loadColumns[3:]},
	{phrase(figure + ` ?(?:req/s|rps|qps)`), loadColumns[3:]},
}

func phrase(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)\b` + pattern + `\b`) }

var (
	// A number beside these is one of a list or a range, or no count.
	listAfter = regexp.MustCompile(`^(\s*([/–→…-]|to|vs\.?|and|or|\.\.+)\s*\d+(\s*([^\s\pL-]|$)|\s+(and|or)\b)|` +
		`,\s*\d+\s*([,).]|$)|\.\w|\s*[%+×])`)
	listBefore = regexp.MustCompile(`(\d[kK]?\s*([/–→…-]|to|vs\.?|and|or)|\d,|\d\.|up to|[<>≤≥])\s*$`)
	numbering  = regexp.MustCompile(`^\d+(\.\d+)*[.)] `)
	// A name with these would be read as a filter.
	notInName = regexp.MustCompile(`[=,<>]|\(\W*\)|[^\pL\pN\pP+×~ ]`)
	lastWords = regexp.MustCompile(` (\([^)]*|\S*)$`)
	spaces    = regexp.MustCompile(`\s+`)
)

// readLabel takes the load out of some words. A column with two values gets none.
func readLabel(text string) label {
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
			f := field{key: keyOf(column)}
			earlier := f.key.Column.Get(&row)
			reader := rowReader{numbers: spelling.NumberStyle{Decimal: spelling.DecimalPoint}}
			_ = reader.readNumber(&row, f, text[at+match[2+2*i]:at+match[3+2*i]]) // too large a number stays unknown
			twice[column] = twice[column] || earlier != nil && earlier != f.key.Column.Get(&row)
		}
		rest.WriteString(text[at:start])
		at = end
	}
	for column, unsure := range twice {
		if unsure {
			_ = keyOf(column).Column.Set(&row, nil)
		}
	}
	return label{load: row.Workload, name: nameOf(rest.String())}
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

// nameOf makes words fit to name a run.
func nameOf(text string) string {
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

var (
	aboutPrefill = regexp.MustCompile(`(?i)^(prefill|pp\d\d+|prompt (processing|reading|eval))`)
	notOnlyThat  = regexp.MustCompile(`(?i)decod|gen|cach|chunk|tg\d|disagg`)
)

// readTitles takes from the titles the load that the table has no column for. Under a
// title or beside a length that speaks of prefill alone, a bare speed is that of prompts.
func (t *rowReader) readTitles() {
	if t.source.adjust != nil {
		return
	}
	prefill := slices.ContainsFunc(t.fields, func(f field) bool {
		return f.column() == "input_tokens" && strings.HasPrefix(strings.ToLower(f.heading), "prefill")
	})
	titles := append(slices.Clone(t.source.titles), t.source.caption)
	for _, title := range slices.Backward(titles) {
		found := readLabel(title)
		prefill = prefill || aboutPrefill.MatchString(found.name) && !notOnlyThat.MatchString(title)
		t.titled = t.titled.with(label{load: found.load})
	}
	given := schema.Result{Workload: t.titled.load}
	for _, f := range t.fields {
		if slices.Contains(loadColumns, f.column()) || f.lengths {
			_ = f.key.Column.Set(&given, nil)
		}
	}
	t.titled.load = given.Workload
	for i, f := range t.candidates {
		if prefill && f.column() == "output_tok_s" && f.doubt == vague && !t.has("input_tok_s") && !t.hasLabels() {
			t.candidates[i].key, t.candidates[i].later = keyOf("input_tok_s"), true
			t.source.base.Phase = schema.PhasePrefill
		}
	}
	t.fields = claim(t.candidates)
}

var aboutDecode = regexp.MustCompile(`(?i)^(decod|generat|(text|token) generation)`)

// readPrefillRows gives the phase to rows such as "Prefill, 8K" beside "Decode", under a bare speed.
func (t *rowReader) readPrefillRows(rows []tableRow) {
	bare := slices.ContainsFunc(t.fields, func(f field) bool { return f.column() == "output_tok_s" && f.doubt == vague })
	if !bare || t.has("input_tok_s") || t.hasLabels() {
		return
	}
	for i := range t.firstMetric() {
		if !slices.ContainsFunc(t.source.column(i), aboutDecode.MatchString) {
			continue
		}
		for j, row := range rows {
			if aboutPrefill.MatchString(spelling.Plain(row.cells[i])) {
				rows[j].label.load.Phase = schema.PhasePrefill
			}
		}
	}
}

func (t *rowReader) hasLabels() bool {
	return slices.ContainsFunc(t.fields, func(f field) bool { return f.labels || f.column() == "phase" })
}
