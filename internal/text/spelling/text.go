// Package spelling reads numbers, dates, units and headings as people, spreadsheets
// and terminals write them.
package spelling

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"perfdb/internal/text/lazy"
)

var (
	markup    = lazy.MustCompile("\\*\\*|`|</?(?i:b|i|em|strong|span|code|br|sup|sub|font)\\b[^>]*>")
	oddSpaces = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ", "&nbsp;", " ", "\u200b", "",
		"−", "-", "’", "'")

	blanks = []string{
		"", "-", "--", "---", "—", "–", "?",
		"n/a", "na", "n.a.", "#n/a", "null", "none", "nan", "nil", "tbd", "unknown",
	}
	ansiEscape = lazy.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\(B)`)
)

// WithoutColours strips a terminal's escape codes.
func WithoutColours(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return ansiEscape.ReplaceAllString(text, "")
}

// Plain strips a cell of emphasis, colours and the spaces around it.
func Plain(cell string) string {
	cell = WithoutColours(cell)
	if strings.ContainsAny(cell, "*`<") {
		cell = markup.ReplaceAllString(cell, " ")
	}
	return norm.NFC.String(strings.TrimSpace(oddSpaces.Replace(cell)))
}

var (
	footnote   = lazy.MustCompile(`\[\d{1,2}\]$|\[\^[\w-]+\]|[⁰¹²³⁴-⁹†‡§]+|[\p{So}\x{FE0F}]`)
	sampleSize = lazy.MustCompile(`,? n ?= ?\d+ *$`)
	struck     = lazy.MustCompile(`~~.*?~~`)
	link       = lazy.MustCompile(`\[([^\]]*)\]\([^)]*\)`)
)

// WithoutFootnotes strips text of the marks of footnotes, of emoji, and of where its links lead.
func WithoutFootnotes(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r == '[' || r > unicode.MaxASCII }) {
		return text
	}
	return strings.TrimSpace(footnote.ReplaceAllString(link.ReplaceAllString(text, "$1"), ""))
}

// Figure is Plain for a cell that holds a number. It also drops footnotes, "n=3", and what is struck out.
func Figure(cell string) string {
	if strings.Contains(cell, "~~") {
		cell = struck.ReplaceAllString(cell, "")
	}
	if strings.Contains(cell, "=") {
		cell = sampleSize.ReplaceAllString(cell, "")
	}
	return WithoutFootnotes(Plain(cell))
}

// IsBlank reports whether text is one of the ways to write "no value".
func IsBlank(text string) bool {
	return len(text) <= len("unknown") && slices.Contains(blanks, strings.ToLower(text))
}

var (
	wordBreak   = lazy.MustCompile(`([a-z0-9])([A-Z][a-z])`)
	perSecond   = `\s*(/|\bper\b)\s*s(ec|econd)?\b`
	tokenRate   = lazy.MustCompile(`\b((tokens?|toks?|t)` + perSecond + `|tps\b|(tokens|tok) s\b)`)
	requestRate = lazy.MustCompile(`\b((requests?|reqs?|queries)` + perSecond + `|rps\b|qps\b|req s\b)`)
	// PerToken matches a time per token, as "ms/token".
	PerToken      = lazy.MustCompile(`\b(m?s)\s*(/|per\b)\s*tok(ens?)?\b`)
	shortTokens   = lazy.MustCompile(`\b([Tt]oks|TOKS)\b`)
	shortRequests = lazy.MustCompile(`\b([Rr]eqs|REQS)\b`)
	percentile    = lazy.MustCompile(`\b(\d\d)(th)? ?(percentile|pctl|%)`)
	headingWords  = lazy.MustCompile(`[\pL\pN]+(\.\d+)?|[%#]`)
)

// Words splits a heading, and spells rates and percentiles one way.
func Words(heading string) []string {
	text := strings.ReplaceAll(wordBreak.ReplaceAllString(Plain(heading), "$1 $2"), "_", " ")
	// "Output toks" is a count, unlike outputTokS.
	text = shortRequests.ReplaceAllString(shortTokens.ReplaceAllString(text, "tokens"), "requests")
	text = PerToken.ReplaceAllString(strings.ToLower(text), "$1")
	text = tokenRate.ReplaceAllString(text, " toks ")
	text = requestRate.ReplaceAllString(text, " reqs ")
	return headingWords.FindAllString(percentile.ReplaceAllString(text, "p$1"), -1)
}

// Squeeze keeps letters and digits, in lower case.
func Squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '%' {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// Index turns lists of words into a map from each word to its meaning.
func Index[T comparable](words map[T]string) map[string]T {
	meanings := map[string]T{}
	for meaning, list := range words {
		for word := range strings.FieldsSeq(list) {
			meanings[word] = meaning
		}
	}
	return meanings
}

// Statistics are the names of a distribution's figures, by their spellings.
var Statistics = Index(map[string]string{
	"mean": "mean avg average", "p50": "p50 median med", "p90": "p90", "p95": "p95", "p99": "p99",
})
