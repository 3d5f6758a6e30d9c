// Package compact writes JSON on one line, for people and columns and not for web pages.
package compact

import (
	"encoding/json"
	"strings"
)

// JSON encodes a value with its maps' keys sorted, and leaves <, > and & as they are.
func JSON(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}

// Text is JSON for a value that is known to encode. It returns "" for any other.
func Text(value any) string {
	text, _ := JSON(value) // a failed encoding writes nothing
	return text
}
