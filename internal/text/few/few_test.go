package few

import (
	"strings"
	"testing"
)

func TestOf(t *testing.T) {
	for items, want := range map[string]string{"": "", "a": "a", "a b c": "a, b, c", "a b c d": "a, b and 2 more"} {
		if got := Of(strings.Fields(items), 2); got != want {
			t.Errorf("%q: got %q, want %q", items, got, want)
		}
	}
}
