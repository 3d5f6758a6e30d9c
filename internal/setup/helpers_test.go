package setup

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"perfdb/schema"
)

type pairs = map[string]string

// wantColumns checks columns, each written as "value (origin)", or "" for NULL.
func wantColumns(t *testing.T, setup schema.Setup, want pairs) {
	t.Helper()
	got := pairs{}
	for name := range want {
		column, ok := schema.Results.Column(name)
		if !ok {
			t.Fatalf("no column %s", name)
		}
		got[name] = inBrackets(setup.Origins[name])
		if value := column.Get(&schema.Result{Setup: setup}); value != nil {
			got[name] = fmt.Sprint(value) + got[name]
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("columns (-want +got):\n%s", diff)
	}
}

// wantWarnings checks that each warning holds its phrase, and that there are no others.
func wantWarnings(t *testing.T, got []string, phrases ...string) {
	t.Helper()
	ok := len(got) == len(phrases)
	for i := 0; ok && i < len(got); i++ {
		ok = strings.Contains(got[i], phrases[i])
	}
	if !ok {
		t.Errorf("warnings are %q, want %q", got, phrases)
	}
}
