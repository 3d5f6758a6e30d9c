package lazy

import "testing"

func panics(f func()) (did bool) {
	defer func() { did = recover() != nil }()
	f()
	return false
}

func TestAWrongPatternFailsEveryTestThatLinksIt(t *testing.T) {
	if !panics(func() { MustCompile(`(`) }) {
		t.Error("the pattern was not compiled")
	}
}

func TestTheProgramCompilesAtTheFirstUse(t *testing.T) {
	eager = false
	defer func() { eager = true }()
	wrong := MustCompile(`(`)
	if !panics(func() { wrong.MatchString("") }) {
		t.Error("a wrong pattern was used")
	}
	if got := MustCompile(`tp(\d+)`).ReplaceAllString("tp8", "$1"); got != "8" {
		t.Errorf("got %q, want 8", got)
	}
}
