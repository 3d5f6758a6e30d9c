package report

import (
	"html/template"
	"strings"

	"perfdb/internal/text/lazy"
)

// What is in backticks, or else a flag.
var code = lazy.MustCompile("`[^`]+`|\\B--[a-z][a-z0-9-]*")

// prose escapes a sentence, and sets its commands and flags as code.
func prose(sentence string) template.HTML {
	var out strings.Builder
	done := 0
	for _, at := range code.FindAllStringIndex(sentence, -1) {
		out.WriteString(template.HTMLEscapeString(sentence[done:at[0]]))
		out.WriteString("<code>" + template.HTMLEscapeString(strings.Trim(sentence[at[0]:at[1]], "`")) + "</code>")
		done = at[1]
	}
	out.WriteString(template.HTMLEscapeString(sentence[done:]))
	return template.HTML(out.String())
}

// A command, in backticks or to the end of its clause, or else a flag of compare with its value.
var advice = lazy.MustCompile("`[^`]+`[^.;]*|perfdb [^;]*|\\B--ignore [a-z_,]*[a-z]|\\B--[a-z][a-z0-9-]*")

// AdviseFields rewrites a sentence for the dashboard, which has fields for some flags.
// The flags of a command that the sentence quotes stay.
func AdviseFields(sentence string) string {
	return advice.ReplaceAllStringFunc(sentence, func(found string) string {
		switch flag, value, _ := strings.Cut(found, " "); {
		case flag == "--ignore" && value != "":
			return "`" + value + "` in the Ignore field"
		case flag == "--metric":
			return "the Metric field"
		case flag == "--per-gpu":
			return "the Per GPU box"
		}
		return found
	})
}
