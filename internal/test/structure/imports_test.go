package structure

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var inBackticks = regexp.MustCompile("`([^`]+)`")

// mapTable returns the names in backticks, by row and cell, of the table in docs/code.md that has that first heading.
func mapTable(t *testing.T, heading string) [][][]string {
	page, err := os.ReadFile(filepath.Join(root, "docs", "code.md"))
	check(t, err)
	_, rest, found := strings.Cut(string(page), "\n| "+heading+" |")
	if !found {
		t.Fatalf("docs/code.md has no table headed %q", heading)
	}
	table, _, _ := strings.Cut(rest, "\n\n")
	var rows [][][]string
	for _, line := range strings.Split(table, "\n")[2:] {
		var cells [][]string
		for cell := range strings.SplitSeq(strings.Trim(line, "|"), "|") {
			var names []string
			for _, match := range inBackticks.FindAllStringSubmatch(cell, -1) {
				names = append(names, match[1])
			}
			cells = append(cells, names)
		}
		rows = append(rows, cells)
	}
	return rows
}

func local(path string) string { return strings.TrimPrefix(path, module) }

// isUnder reports whether a package is one of folders, or inside one.
func isUnder(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		return strings.HasPrefix(local(path)+"/", folder+"/")
	})
}

func TestEveryPackageIsOnTheMap(t *testing.T) {
	var mapped, present []string
	for _, row := range mapTable(t, "Package") {
		mapped = append(mapped, row[0]...)
	}
	for _, pkg := range goList(t, "./...") {
		present = append(present, local(pkg.ImportPath))
		if !slices.Contains(mapped, local(pkg.ImportPath)) {
			t.Errorf("%s has no row in docs/code.md", pkg.ImportPath)
		}
	}
	for _, name := range mapped {
		if !slices.Contains(present, name) {
			t.Errorf("docs/code.md has a row for %s, which is no package", name)
		}
	}
}

func TestImportsFollowTheMap(t *testing.T) {
	rows := mapTable(t, "Folder")
	everywhere := []string{"schema", "internal/slo", "internal/text"}
	for _, pkg := range goList(t, "./...") {
		i := slices.IndexFunc(rows, func(row [][]string) bool { return isUnder(pkg.ImportPath, row[0]) })
		if i < 0 {
			t.Errorf("docs/code.md does not say what %s may import", pkg.ImportPath)
			continue
		}
		allowed := slices.Concat(everywhere, rows[i][0], rows[i][1])
		for _, imported := range pkg.Imports {
			if strings.HasPrefix(imported, module) && !isUnder(imported, allowed) {
				t.Errorf("%s imports %s, which docs/code.md does not allow", pkg.ImportPath, imported)
			}
		}
	}
}

var networkCode = []string{"runner", "internal/measure", "internal/warehouse/remote", "query"}

func TestWhatPackagesReach(t *testing.T) {
	packages := goList(t, "./...")
	for _, rule := range []struct{ from, never []string }{
		{[]string{"internal/output"}, networkCode},
		{[]string{"internal/app/importing", "internal/app/judging"}, networkCode},
		{[]string{"ingest", "internal/setup", "internal/judge"}, []string{"net/http", "os/exec", "internal/warehouse"}},
		{[]string{"internal", "runner", "ingest", "schema", "datasets", "sql", "bench"}, []string{"github.com/duckdb"}},
	} {
		for _, pkg := range packages {
			if !isUnder(pkg.ImportPath, rule.from) {
				continue
			}
			for _, dep := range pkg.Deps {
				if isUnder(dep, rule.never) {
					t.Errorf("%s reaches %s", pkg.ImportPath, dep)
				}
			}
		}
	}
}

// The judge may parse text that it is given, but not have text/input open a file.
var readsOrPrints = regexp.MustCompile(`\b(input\.File|fmt\.Print\w*)\(`)

func TestTheJudgeDoesNoIO(t *testing.T) {
	for _, pkg := range goList(t, "./internal/judge/...") {
		for _, imported := range pkg.Imports {
			if isUnder(imported, []string{"os", "net", "io/fs", "syscall", "log", "database"}) {
				t.Errorf("%s imports %s", pkg.ImportPath, imported)
			}
		}
		for _, name := range pkg.GoFiles {
			text, err := os.ReadFile(filepath.Join(root, local(pkg.ImportPath), name))
			check(t, err)
			if call := readsOrPrints.Find(text); call != nil {
				t.Errorf("%s/%s calls %s)", pkg.ImportPath, name, call)
			}
		}
	}
}
