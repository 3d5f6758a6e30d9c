package schema

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the tables of docs/reference/columns.md")

const generated = "<!-- From here on: go test ./schema -update -->\n"

func TestColumnReferenceIsCurrent(t *testing.T) {
	const path = "../docs/reference/columns.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(page), generated)
	want := prose + generated + reference(Results) + reference(Requests) + reference(Samples) + reference(Probes)
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, string(page)); diff != "" {
		t.Errorf("run go test ./schema -update:\n%s", diff)
	}
}

// A column without a description shares the line of the one before, if it has its type.
func reference[T any](table Table[T]) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n## %s\n", table.Name)
	columns := table.Columns
	for i := 0; i < len(columns); {
		first := columns[i]
		if i == 0 || first.Group != columns[i-1].Group {
			if first.Group != "" {
				fmt.Fprintf(&text, "\n### %s\n", first.Group)
			}
			text.WriteString("\n| Column | Type | Meaning |\n|---|---|---|\n")
		}
		names := []string{first.Name}
		for i++; i < len(columns) && columns[i].Doc == "" && columns[i].Kind == first.Kind; i++ {
			names = append(names, columns[i].Name)
		}
		fmt.Fprintf(&text, "| `%s` | %s | %s |\n", strings.Join(names, "`, `"), first.Kind, first.Doc)
	}
	return text.String()
}
