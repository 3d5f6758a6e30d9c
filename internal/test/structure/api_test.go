package structure

import (
	"flag"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
)

var update = flag.Bool("update", false, "at a release, add what is new to the snapshot of the API")

var publicPackages = []string{"datasets", "ingest", "query", "runner", "schema", "sql"}

// An api is the declarations of each public package.
type api map[string]string

func snapshotPath(name string) string { return filepath.Join("testdata", "api", name+".txt") }

func releasedAPI(t *testing.T) api {
	released := api{}
	for _, name := range publicPackages {
		text, err := os.ReadFile(snapshotPath(name))
		check(t, err)
		released[name] = string(text)
	}
	return released
}

// compiled imports the public packages as they are now, and whatever they import.
func compiled(t *testing.T) types.Importer {
	args := []string{"-export", "-deps"}
	for _, name := range publicPackages {
		args = append(args, module+name)
	}
	files := map[string]string{}
	for _, pkg := range goList(t, args...) {
		files[pkg.ImportPath] = pkg.Export
	}
	open := func(path string) (io.ReadCloser, error) { return os.Open(files[path]) }
	return importer.ForCompiler(token.NewFileSet(), "gc", open)
}

func presentAPI(t *testing.T, packages types.Importer) api {
	present := api{}
	for _, name := range publicPackages {
		pkg, err := packages.Import(module + name)
		check(t, err)
		text, err := declarations(pkg)
		check(t, err)
		present[name] = string(text)
	}
	return present
}

// An apiImporter type-checks the public packages from their declarations.
type apiImporter struct {
	api     api
	others  types.Importer
	checked map[string]*types.Package
}

func (a apiImporter) Import(path string) (*types.Package, error) {
	name, isPublic := strings.CutPrefix(path, module)
	if !isPublic {
		return a.others.Import(path)
	}
	if pkg := a.checked[path]; pkg != nil {
		return pkg, nil
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, name, a.api[name], 0)
	if err != nil {
		return nil, err
	}
	config := types.Config{Importer: a, IgnoreFuncBodies: true}
	a.checked[path], err = config.Check(path, files, []*ast.File{file}, nil)
	return a.checked[path], err
}

// breaks lists the changes that could keep a user's program from compiling.
func breaks(t *testing.T, before, after api, others types.Importer) []string {
	was := apiImporter{before, others, map[string]*types.Package{}}
	is := apiImporter{after, others, map[string]*types.Package{}}
	var messages []string
	for _, name := range publicPackages {
		old, err := was.Import(module + name)
		check(t, err)
		now, err := is.Import(module + name)
		if err != nil {
			t.Fatalf("%v; does an exported name use a type that users cannot name?", err)
		}
		for _, change := range apidiff.Changes(old, now).Changes {
			if !change.Compatible {
				messages = append(messages, name+"."+change.Message)
			}
		}
	}
	return messages
}

func TestTheReleasedAPIStillHolds(t *testing.T) {
	packages := compiled(t)
	present := presentAPI(t, packages)
	for _, message := range breaks(t, releasedAPI(t), present, packages) {
		t.Error(message)
	}
	if *update && !t.Failed() {
		for name, text := range present {
			check(t, os.WriteFile(snapshotPath(name), []byte(text), 0o666))
		}
	}
}

func TestABreakOfTheAPIIsFound(t *testing.T) {
	packages := compiled(t)
	present := presentAPI(t, packages)
	for _, edit := range []struct{ pkg, old, new, want string }{
		{"schema", "func NewRunID(", "func FreshRunID(", "schema.NewRunID: removed"},
		{"schema", `PhaseDecode = "decode"`, `PhaseDecode = "generate"`, "schema.PhaseDecode: value changed"},
		{"schema", "type Metric struct {", "type Metric struct {\nAliases []string", "schema.Metric: old is comparable"},
		{"runner", "type Sink interface", "type Sink interface{ Flush(); sink }\ntype sink interface", "runner.Sink.Flush: added"},
		{"query", "Ascending bool", "Ascending int", "query.Page.Ascending: changed"},
		{"query", "func (*DB) Refresh()", "func (*DB) Refresh(bool)", "query.(*DB).Refresh: changed"},
	} {
		broken := maps.Clone(present)
		broken[edit.pkg] = strings.Replace(present[edit.pkg], edit.old, edit.new, 1)
		found := strings.Join(breaks(t, releasedAPI(t), broken, packages), "\n")
		if !strings.Contains(found, edit.want) {
			t.Errorf("found %q, want %q", found, edit.want)
		}
	}
}
