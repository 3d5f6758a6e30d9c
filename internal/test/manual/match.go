package manual

import (
	"regexp"
	"strings"
)

// What differs from one run to the next: an id, or a number with its sign and
// unit, since 900 ms may be 1.1 s and 45% lower may be 2.1× lower.
var varying = regexp.MustCompile(`\b[0-9a-f]{7,}\b|[+-]?\d+([.,:]\d+)*(e-?\d+)?(%|×| (ms|s|min|kB|MB)\b)?`)

// words drops the layout too, which follows the widths of the numbers.
func words(text string) string {
	return " " + strings.Join(strings.Fields(varying.ReplaceAllString(text, "#")), " ") + " "
}

// missing returns the first passage of shown that printed lacks, or "" if it
// has them all in order. An ellipsis parts the passages.
func missing(shown, printed string) string {
	rest := words(printed)
	for passage := range strings.SplitSeq(shown, "…") {
		if strings.TrimSpace(passage) == "" {
			continue
		}
		_, after, found := strings.Cut(rest, words(passage))
		if !found {
			return passage
		}
		rest = " " + after
	}
	return ""
}
