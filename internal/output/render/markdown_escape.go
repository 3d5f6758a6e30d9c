package render

import (
	"strings"

	"perfdb/internal/text/lazy"
)

var (
	// An underscore inside a word, as in output_tok_s, has no meaning.
	markdownSyntax = lazy.MustCompile("[\\\\`*\\[\\]<>|~&$]|\\b_+|_+\\b")
	markdownBlock  = lazy.MustCompile(`^(#|[-+](\s|$)|-[-\s]*$)`)
	markdownList   = lazy.MustCompile(`^(\d{1,9})([.)](\s|$))`)

	// GitHub finds mentions, references, addresses and emoji in the rendered text, where a
	// backslash is gone already. Only code is safe, so such a word becomes code.
	liveText = `@[\w-]|#\d|(?i:gh-\d|www\.)|://|:(?:100|1234|[+-]1|[\w+-]*[A-Za-z][\w+-]*):`
	wordPart = "[^\\s`|\\\\]*"
	// Messages quote perfdb's own commands and flags in backticks.
	quotedCommand = "`((?:perfdb |--)[^`|\\\\]*)`"
	codeSpan      = lazy.MustCompile(quotedCommand + "|(" + wordPart + "(?:" + liveText + ")" + wordPart + ")")
)

// escapeMarkdown makes text show as itself on GitHub, and link to nothing.
func escapeMarkdown(text string) string {
	text = strings.TrimSpace(printable(text)) // an indent would start code
	var escaped strings.Builder
	done := 0
	for _, span := range codeSpan.FindAllStringIndex(text, -1) {
		if span[0] == done && done > 0 {
			escaped.WriteString(" ") // or the backticks of two spans would be read as one mark
		}
		escaped.WriteString(escapeSyntax(text[done:span[0]]))
		escaped.WriteString("`" + strings.Trim(text[span[0]:span[1]], "`") + "`")
		done = span[1]
	}
	escaped.WriteString(escapeSyntax(text[done:]))
	text = markdownBlock.ReplaceAllString(escaped.String(), `\$1`)
	return markdownList.ReplaceAllString(text, `$1\$2`)
}

func escapeSyntax(text string) string {
	return markdownSyntax.ReplaceAllStringFunc(text, func(syntax string) string {
		if syntax == "`" { // an escaped backtick can still upset the code spans after it
			return "&#96;"
		}
		return `\` + strings.Join(strings.Split(syntax, ""), `\`)
	})
}
