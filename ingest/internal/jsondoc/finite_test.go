package jsondoc

import (
	"encoding/json"
	"strings"
	"testing"

	"golang.org/x/text/transform"
)

// What is valid JSON without Python's NaN and Infinity must pass through untouched.
func FuzzFiniteJSON(f *testing.F) {
	f.Add(`{"a": "NaN \" Infinity \\", "b": -1e-5, "c": [` + strings.Repeat("-1,", 100) + `0]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if got, _, err := transform.String(&finiteJSON{}, text); err != nil || json.Valid([]byte(text)) && got != text {
			t.Fatalf("got %q and the error %v", got, err)
		}
	})
}
