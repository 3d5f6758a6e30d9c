package load

import (
	"bytes"
	"strings"

	"perfdb/internal/text/lazy"
)

// A server's error may quote the request, as a validation error of vLLM's does, or
// a broken event of the reply. Such a quote follows one of these keys, or is escaped.
var quoteOpening = lazy.MustCompile(
	`['"](input|prompt|messages|content|text|reasoning\w*|arguments)\\?['"] ?:|input_value=|\\u[0-9a-fA-F]{4}`)

// Any other quote shows as so many bytes that the error and the text have in common.
const shortestQuote = 16

// A trimmedError says less than its cause, which it keeps for errors.Is.
type trimmedError struct {
	text  string
	cause error
}

func (e trimmedError) Error() string { return e.text }
func (e trimmedError) Unwrap() error { return e.cause }

// withoutQuotes cuts an error off where it begins to quote private text.
func withoutQuotes(err error, private [][]byte) error {
	message := err.Error()
	end := len(message)
	if found := quoteOpening.FindStringIndex(message); found != nil {
		end = found[0]
	}
	end = firstShared(message[:end], bytes.Join(private, nil))
	if end == len(message) {
		return err
	}
	kept := strings.ToValidUTF8(strings.TrimSpace(message[:end]), "")
	return trimmedError{kept + "… (the rest is left out, since it may quote a prompt or a reply)", err}
}

// firstShared returns where a message first runs as the text does, or else its length.
func firstShared(message string, text []byte) int {
	places := map[string]int{}
	for at := len(message) - shortestQuote; at >= 0; at-- {
		places[message[at:at+shortestQuote]] = at
	}
	first := len(message)
	for from := 0; from+shortestQuote <= len(text) && len(places) > 0; from++ {
		if at, shared := places[string(text[from:from+shortestQuote])]; shared {
			first = min(first, at)
		}
	}
	return first
}
