// Package shell knows how the words of a command line are written.
package shell

import (
	"strconv"

	"mvdan.cc/sh/v3/syntax"

	"perfdb/internal/text/lazy"
)

// Quote makes text one word of a bash command.
func Quote(text string) string {
	quoted, err := syntax.Quote(text, syntax.LangBash)
	if err != nil { // only a NUL, which no command can hold
		return strconv.Quote(text)
	}
	return quoted
}

var flagStart = lazy.MustCompile(`^(--[A-Za-z]|-[A-Za-z]{1,5}\d?($|[\s=."']))`)

// IsFlag takes neither -1 nor a random key that starts with a dash for a flag.
func IsFlag(word string) bool {
	return flagStart.MatchString(word)
}
