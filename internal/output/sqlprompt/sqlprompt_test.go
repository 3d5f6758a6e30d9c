package sqlprompt

import "testing"

func TestThePromptRunsAStatementAtItsSemicolon(t *testing.T) {
	for text, want := range map[string]bool{
		"select 1;":              true,
		"select 1; -- it's one":  true,
		"select /* it's */ 1;":   true,
		"select '--', 'a''b'\n;": true,
		"select 1 -- not yet;":   false,
		"select 1 /* not yet;":   false,
		"select 'not yet;":       false,
		"select 1; 'more'":       false,
	} {
		if isComplete(text) != want {
			t.Errorf("%q: complete is %t", text, !want)
		}
	}
}
