package source

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTroubleshootingQuotesTheProgram(t *testing.T) {
	page, err := os.ReadFile("../../../docs/troubleshooting.md")
	if err != nil {
		t.Fatal(err)
	}
	texts, err := Open("../../..").Strings()
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile("(?m)^\\| `(.*?)` \\| ").FindAllStringSubmatch(string(page), -1)
	if len(rows) == 0 {
		t.Fatal("the page quotes nothing")
	}
	for _, row := range rows {
		for quote := range strings.SplitSeq(row[1], "`, `") {
			if !slices.ContainsFunc(texts, func(text string) bool { return quotes(quote, text) }) {
				t.Errorf("docs/troubleshooting.md quotes %q, which no message has", quote)
			}
		}
	}
}

// quotes reports whether text has each part of the quote, in order.
func quotes(quote, text string) bool {
	for part := range strings.SplitSeq(quote, "…") {
		_, rest, found := strings.Cut(text, part)
		if !found {
			return false
		}
		text = rest
	}
	return true
}
