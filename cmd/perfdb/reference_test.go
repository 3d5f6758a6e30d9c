package main

import (
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/template"

	"github.com/dustin/go-humanize"
	"github.com/google/go-cmp/cmp"

	"perfdb/internal/test/source"
)

const (
	referenceTemplates = "testdata/reference/"
	referencePages     = "../../docs/reference/"
	updateReference    = "go test ./cmd/perfdb -run Reference -update"
)

// Each page is its template, filled in from the code.
func TestReferenceIsCurrent(t *testing.T) {
	module := source.Open("../..")
	templates, err := template.New("").
		Funcs(commandFuncs()).
		Funcs(constantFuncs(module)).
		Funcs(jsonFuncs(t, module)).
		ParseGlob(referenceTemplates + "*.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, one := range templates.Templates() {
		var want strings.Builder
		fmt.Fprintf(&want, "<!-- Generated from the code and cmd/perfdb/%s%s by: %s -->\n\n", referenceTemplates, one.Name(), updateReference)
		if err := one.Execute(&want, nil); err != nil {
			t.Error(err)
			continue
		}
		path := filepath.Join(referencePages, one.Name())
		if *update {
			if err := os.WriteFile(path, []byte(want.String()), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		page, _ := os.ReadFile(path) // a missing page is stale too
		if diff := cmp.Diff(string(page), want.String()); diff != "" {
			t.Errorf("docs/reference/%s is stale; run %s\n%s", one.Name(), updateReference, diff)
		}
	}
}

func TestReferenceNamesEveryVariableAndExitCode(t *testing.T) {
	module := source.Open("../..")
	variables, err := module.Variables()
	if err != nil {
		t.Fatal(err)
	}
	codes, err := module.Constants("cmd/perfdb", "exit")
	if err != nil {
		t.Fatal(err)
	}
	for page, names := range map[string][]string{"environment.md": variables, "exit-codes.md": codes} {
		text, err := os.ReadFile(referenceTemplates + page)
		if err != nil || len(names) == 0 {
			t.Fatalf("%s: %d names, %v", page, len(names), err)
		}
		words := strings.FieldsFunc(string(text), func(r rune) bool { return strings.ContainsRune("`\".", r) })
		for _, name := range names {
			if !slices.Contains(words, name) {
				t.Errorf("add %s to cmd/perfdb/%s%s, and run %s", name, referenceTemplates, page, updateReference)
			}
		}
	}
}

// constantFuncs spell the constant of a name, as {{size "ingest.MaxFileSize"}}.
func constantFuncs(module *source.Module) template.FuncMap {
	spelt := func(spell func(int64) string) func(string) (string, error) {
		return func(name string) (string, error) {
			value, err := module.Int(name)
			return spell(value), err
		}
	}
	return template.FuncMap{"count": spelt(humanize.Comma), "size": spelt(exactSize)}
}

func exactSize(bytes int64) string {
	units := []string{" bytes", " KiB", " MiB", " GiB"}
	power := min(bits.TrailingZeros64(uint64(bytes))/10, len(units)-1)
	return strconv.FormatInt(bytes>>(10*power), 10) + units[power]
}
