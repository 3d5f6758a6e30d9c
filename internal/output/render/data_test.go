package render

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestJSONThatBreaksOffIsNotValid(t *testing.T) {
	var text strings.Builder
	out := New(&text, FormatJSON)
	for _, breaksOff := range []bool{true, false} {
		text.Reset()
		out.Stream([]string{"n"}, func(yield func([]any) bool) {
			if yield([]any{1}) && breaksOff {
				out.BreakOff()
			}
		})
		if json.Valid([]byte(text.String())) == breaksOff {
			t.Errorf("broken off: %v; got %q", breaksOff, &text)
		}
	}
}
